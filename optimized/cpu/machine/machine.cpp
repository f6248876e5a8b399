#include "optimized/cpu/machine/machine.h"

#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace assay::optimized {
namespace {

// On AArch64 the C library does not know, and Linux may. 0 where neither does.
Index cache_bytes(int name, const std::string& index) {
  if (const Index bytes = sysconf(name); bytes > 0) return bytes;
  Index kibibytes = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/" + index + "/size") >> kibibytes;
  return kibibytes << 10;
}

}  // namespace

Machine this_machine() {
  // Asking runs CPUID, which a hypervisor traps.
  static const Index l1 = cache_bytes(_SC_LEVEL1_DCACHE_SIZE, "index0"),
                     l2 = cache_bytes(_SC_LEVEL2_CACHE_SIZE, "index2");
  Machine machine{.threads = tbb::this_task_arena::max_concurrency()};
  for (const Isa isa : all_isas()) {
    if (runs_natively(isa)) machine.isa = isa;
  }
  if (l1 > 0) machine.l1_bytes = l1;
  if (l2 > 0) machine.l2_bytes = l2;
  machine.gains_from_runs = cpu_has(Feature::intel);
  return machine;
}

}  // namespace assay::optimized
