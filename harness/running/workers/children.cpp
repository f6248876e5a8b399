#include "harness/running/workers/children.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>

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

void kill_when_closed(int reading_end, pid_t owner) {
  fcntl(reading_end, F_SETOWN, owner);
  fcntl(reading_end, F_SETSIG, SIGKILL);
  fcntl(reading_end, F_SETFL, O_ASYNC);
}

void tie_children_to_this_process() {
  static std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  // An open file has one owner, so each child opens the pipe anew.
  static const std::string path = "/proc/self/fd/" + std::to_string(ends[0]);
  pthread_atfork(nullptr, nullptr, [] {
    kill_when_closed(open(path.c_str(), O_RDONLY | O_NONBLOCK), getpid());
    close(std::exchange(ends[1], -1));
  });
}

}  // namespace assay
