#include "harness/running/workers/children.h"

#include <unistd.h>

#include <algorithm>

#include "harness/running/system/process_facts.h"

namespace assay {
namespace {

bool is_in_group(const Child& child, pid_t group) {
  return child.process > 0 && getpgid(child.process) == group;
}

}  // namespace

void enter_this_process(Children& children) {
  const Child self{getpid(), static_cast<int>(private_memory(getpid()) >> 20)};
  for (std::atomic<Child>& place : children) {
    Child old = place;
    if (!is_in_group(old, getpgrp()) && place.compare_exchange_strong(old, self)) return;
  }
}

Index growth_of(const Children& children, pid_t worker) {
  Index bytes = 0;
  for (const Child child : children) {
    if (!is_in_group(child, worker)) continue;
    const Index inherited = Index{child.inherited_mebibytes} << 20;
    bytes += std::max<Index>(private_memory(child.process) - inherited, 0);
  }
  return bytes;
}

}  // namespace assay
