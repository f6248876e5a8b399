#include "harness/checking/guards/leak.h"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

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

Index heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd);
}

Index bytes_of_process() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// Far slower to read, but under QEMU it is the program's own, where the other counts the emulator.
Index bytes_of_mappings() {
  Index bytes = 0;
  std::ifstream mappings("/proc/self/maps");
  std::uint64_t begin = 0, end = 0;
  for (char dash = 0; mappings >> std::hex >> begin >> dash >> end;) {
    bytes += static_cast<Index>(end - begin);
    mappings.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return bytes;
}

}  // namespace

void require_no_leak(const std::function<void()>& cycle) {
  if (&__sanitizer_print_stack_trace != nullptr) return;
  Index each = 0;
  for (Index cycles = 1; cycles <= kLongestStretch; cycles *= 2) {
    const auto mapped_bytes = cycles < kLongestStretch ? bytes_of_process : bytes_of_mappings;
    const Index mapped = mapped_bytes(), heap = heap_bytes();
    for (Index done = 0; done < cycles; ++done) cycle();
    each = (heap_bytes() - heap) / cycles;
    if (each < kSmallestLeak) each = (mapped_bytes() - mapped) / cycles;
    if (each < kSmallestLeak) return;
  }
  throw Finding(
      "leak",
      fmt::format("the process grows by {} bytes each time that this problem is planned, run and "
                  "destroyed, and still did after {} times",
                  each, 2 * kLongestStretch - 1));
}

}  // namespace assay::checking
