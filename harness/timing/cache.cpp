#include "harness/timing/cache.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include "optimized/cpu/machine/isa.h"

namespace assay {

Index bytes_beyond_caches(int threads) {
  constexpr Index kLeast = Index{128} << 20, kForEachThread = Index{16} << 20;
  Index kibibytes = 0;  // Of one core's last level. sysconf may give the whole package's.
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
  return std::max({kLeast, 4 * 1024 * kibibytes, kForEachThread * std::min(threads, 128)});
}

void flush_private_memory() {
  constexpr std::uintptr_t kLargestMapping = std::uintptr_t{64} << 30;  // Past that, a reservation.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::ifstream maps("/proc/self/maps");
  std::vector<std::span<const std::byte>> one(1);
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t begin = 0, end = 0;
    char dash = 0;
    std::string access, offset, device, inode;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> access >> offset >> device >>
        inode;
    if (access != "rw-p" || inode != "0" || end - begin > kLargestMapping) continue;
    // Nothing is allocated or freed between asking about pages and flushing them.
    std::array<unsigned char, 512> resident{};
    for (; begin < end; begin += resident.size() * page) {
      auto* const first = reinterpret_cast<std::byte*>(begin);
      const std::size_t pages = std::min((end - begin) / page, resident.size());
      if (mincore(first, pages * page, resident.data()) != 0) break;
      for (std::size_t at = 0, start = 0; at <= pages; ++at) {
        if (at < pages && (resident[at] & 1) != 0) continue;
        one[0] = {first + start * page, (at - start) * page};
        if (at > start) flush_from_caches(one);
        start = at + 1;
      }
    }
  }
}

#if defined(__x86_64__)

void flush_from_caches(const std::vector<std::span<const std::byte>>& memory) {
  constexpr std::size_t kLineBytes = 64;
  // Plain clflush waits for each line in turn on some processors.
  static const bool has_unordered_flush = cpu_has(optimized::Feature::clflushopt);
  const auto flush = [](const std::byte& byte) {
    if (has_unordered_flush) {
      asm volatile("clflushopt %0" : : "m"(byte));
    } else {
      asm volatile("clflush %0" : : "m"(byte));
    }
  };
  for (const auto range : memory) {
    for (std::size_t at = 0; at < range.size(); at += kLineBytes) flush(range[at]);
    if (!range.empty()) flush(range.back());
  }
  asm volatile("mfence" : : : "memory");
}

#else

// Linux lets a process read the size of the smallest line, and clean and invalidate by address.
void flush_from_caches(const std::vector<std::span<const std::byte>>& memory) {
  std::size_t cache_type = 0;
  asm("mrs %0, ctr_el0" : "=r"(cache_type));
  const std::size_t line_bytes = std::size_t{4} << (cache_type >> 16 & 0xf);
  const auto flush = [](const std::byte& byte) {
    asm volatile("dc civac, %0" : : "r"(&byte) : "memory");
  };
  for (const auto range : memory) {
    for (std::size_t at = 0; at < range.size(); at += line_bytes) flush(range[at]);
    if (!range.empty()) flush(range.back());
  }
  asm volatile("dsb sy" : : : "memory");
}

#endif

}  // namespace assay
