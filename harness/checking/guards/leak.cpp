#include "harness/checking/guards/leak.h"

#include <fmt/core.h>
#include <malloc.h>

#include <cstdint>
#include <fstream>
#include <limits>

#include "harness/checking/finding.h"

// Defined where a sanitizer is loaded. Its allocator holds freed memory back, and finds leaks
// itself.
extern "C" __attribute__((weak)) void __sanitizer_print_stack_trace();

namespace assay::checking {
namespace {

constexpr Index kLongestStretch = 128;  // Cycles.
constexpr Index kSmallestLeak = 128;    // Bytes for each cycle.

struct Usage {
  Index heap = 0, mapped = 0;
};

// Under QEMU the list of mappings is the program's own, where statm would count the emulator too.
Usage usage() {
  const struct mallinfo2 heap = mallinfo2();
  Usage now{.heap = static_cast<Index>(heap.uordblks + heap.hblkhd)};
  std::ifstream mappings("/proc/self/maps");
  std::uint64_t begin = 0, end = 0;
  for (char dash = 0; mappings >> std::hex >> begin >> dash >> end;) {
    now.mapped += static_cast<Index>(end - begin);
    mappings.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return now;
}

}  // namespace

void require_no_leak(const std::function<void()>& cycle) {
  if (&__sanitizer_print_stack_trace != nullptr) return;
  Index each = 0;
  Usage before = usage();
  for (Index cycles = 1; cycles <= kLongestStretch; cycles *= 2) {
    for (Index done = 0; done < cycles; ++done) cycle();
    const Usage after = usage();
    const Index heap = (after.heap - before.heap) / cycles;
    each = heap >= kSmallestLeak ? heap : (after.mapped - before.mapped) / cycles;
    if (each < kSmallestLeak) return;
    before = after;
  }
  throw Finding(
      "leak",
      fmt::format("the process grows by {} bytes each time that this problem is planned, run and "
                  "destroyed, and still did after {} times",
                  each, 2 * kLongestStretch - 1));
}

}  // namespace assay::checking
