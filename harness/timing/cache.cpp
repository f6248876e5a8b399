#include "harness/timing/cache.h"

#include <algorithm>
#include <fstream>

#include "optimized/cpu/machine/isa.h"

namespace assay {
namespace {

constexpr std::size_t kLineBytes = 64;

}  // namespace

Index bytes_beyond_caches(int threads) {
  constexpr Index kLeast = Index{128} << 20, kForEachThread = Index{16} << 20;
  Index kibibytes = 0;  // Of one core's last level. sysconf may give the whole package's.
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
  return std::max({kLeast, 4 * 1024 * kibibytes, kForEachThread * std::min(threads, 128)});
}

#if defined(__x86_64__)

void flush_from_caches(const std::vector<std::span<const std::byte>>& memory) {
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

// Without a flush instruction, other data crowds it out.
void flush_from_caches(const std::vector<std::span<const std::byte>>& /*memory*/) {
  static std::vector<unsigned char> crowd(bytes_beyond_caches(1));
  for (std::size_t at = 0; at < crowd.size(); at += kLineBytes) ++crowd[at];
}

#endif

}  // namespace assay
