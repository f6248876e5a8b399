#include "harness/checking/guards/region.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "harness/checking/check.h"
#include "harness/checking/data/counter_random.h"
#include "reference/parallel.h"

namespace assay::checking {
namespace {

constexpr Index kPage = 1 << 16;  // A multiple of every page size in use.
constexpr Index kGuard = 1 << 20;
constexpr Index kCanaries = 256;
constexpr Index kLargestKept = 2 << 20, kMostKept = 48 << 20;

struct Mapping {
  std::byte* begin;
  Index capacity;
};

// Mappings that are not in use, oldest first.
struct Pool {
  std::mutex mutex;
  std::vector<Mapping> kept;
  Index bytes = 0;
};

Pool& pool() {
  static Pool instance;
  return instance;
}

// For describe_fault_address, which may neither lock nor allocate.
std::array<std::atomic<const Region*>, 128> live_regions;

void unmap(const Mapping& mapping) {
  munmap(mapping.begin - kGuard, static_cast<std::size_t>(mapping.capacity + 2 * kGuard));
}

std::byte* take_kept(Index capacity) {
  const std::lock_guard lock(pool().mutex);
  std::vector<Mapping>& kept = pool().kept;
  for (auto each = kept.end(); each != kept.begin();) {
    if ((--each)->capacity != capacity) continue;
    std::byte* const begin = each->begin;
    kept.erase(each);
    pool().bytes -= capacity;
    return begin;
  }
  return nullptr;
}

void give_back(const Mapping& mapping) {
  if (mapping.capacity > kLargestKept) return unmap(mapping);
  const std::lock_guard lock(pool().mutex);
  std::vector<Mapping>& kept = pool().kept;
  kept.push_back(mapping);
  for (pool().bytes += mapping.capacity; pool().bytes > kMostKept; kept.erase(kept.begin())) {
    pool().bytes -= kept.front().capacity;
    unmap(kept.front());
  }
}

std::byte* map_guarded(const std::string& label, Index capacity, bool sparse) {
  const auto refuse = [&](int error) {
    return std::system_error(error, std::generic_category(),
                             fmt::format("cannot reserve {} bytes for {}", capacity, label));
  };
  void* const whole = mmap(nullptr, static_cast<std::size_t>(capacity + 2 * kGuard), PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (whole == MAP_FAILED) throw refuse(errno);
  std::byte* const begin = static_cast<std::byte*>(whole) + kGuard;
  if (mprotect(begin, static_cast<std::size_t>(capacity), PROT_READ | PROT_WRITE) != 0) {
    const int error = errno;
    unmap({begin, capacity});
    throw refuse(error);
  }
  // Only advice: huge pages make first touches several times cheaper, where the system has them.
  if (capacity > kLargestKept) {
    madvise(begin, static_cast<std::size_t>(capacity), sparse ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  }
  return begin;
}

std::uint64_t hash_block(const std::byte* data, Index bytes) {
  const auto mixed = [&data](std::uint64_t hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, std::exchange(data, data + 8), 8);
    return std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
  };
  // Four chains, so that no multiply waits for the last.
  std::uint64_t hash = 0, second = 1, third = 2, fourth = 3, word = 0;
  for (; bytes >= 32; bytes -= 32) {
    hash = mixed(hash);
    second = mixed(second);
    third = mixed(third);
    fourth = mixed(fourth);
  }
  hash = random_bits(random_bits(hash, second), random_bits(third, fourth));
  for (; bytes >= 8; bytes -= 8) hash = mixed(hash);
  std::memcpy(&word, data, static_cast<std::size_t>(bytes));
  return random_bits(hash, word);
}

}  // namespace

std::string_view name(Placement placement) {
  constexpr std::array<std::string_view, 4> kNames = {"guard-end", "guard-start", "misaligned",
                                                      "run"};
  return kNames[static_cast<std::size_t>(placement)];
}

Region::Region(std::string label, const RegionShape& shape)
    : label_(std::move(label)), shape_(shape) {
  if (shape.bytes < 0 || shape.bytes > Index{1} << 62) {
    throw std::runtime_error(fmt::format("cannot reserve {} bytes for {}",
                                         static_cast<std::uint64_t>(shape.bytes), label_));
  }
  capacity_ = round_up(shape.bytes + shape.readable_after +
                           (shape.roomy ? 2 * kPage : 4 * std::max(kCanaries, shape.alignment)),
                       kPage);
  if (capacity_ <= kLargestKept) {
    capacity_ = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(capacity_)));
    begin_ = take_kept(capacity_);
  }
  if (begin_ == nullptr) begin_ = map_guarded(label_, capacity_, shape.sparse);
  data_ = begin_;
  for (std::atomic<const Region*>& slot : live_regions) {
    const Region* vacant = nullptr;
    if (slot.compare_exchange_strong(vacant, this)) break;
  }
}

Region::~Region() {
  for (std::atomic<const Region*>& slot : live_regions) {
    if (slot == this) slot = nullptr;
  }
  give_back({begin_, capacity_});
}

void Region::place(Placement placement, std::byte canary) {
  const std::array<Index, 4> starts = {
      capacity_ - round_up(bytes() + shape_.readable_after, shape_.alignment), 0,
      round_up(kCanaries, 2 * shape_.alignment) + shape_.alignment, kPage};
  data_ = begin_ + starts[static_cast<std::size_t>(placement)];
  canary_ = canary;
  const Index reach = placement == Placement::roomy ? kPage : kCanaries;
  std::fill(std::max(begin_, data_ - reach), data_, canary);
  std::fill(data_ + bytes(),
            std::min(begin_ + capacity_, data_ + bytes() + shape_.readable_after + reach), canary);
}

void Region::fill(std::byte value) {
  reference::parallel_for(bytes(), 0.2, [&](Index begin, Index end) {
    std::memset(data_ + begin, static_cast<int>(value), static_cast<std::size_t>(end - begin));
  });
}

Index Region::canaries_begin() const { return -std::min<Index>(kCanaries, data_ - begin_); }

Index Region::canaries_end() const {
  return std::min(bytes() + shape_.readable_after + kCanaries, begin_ + capacity_ - data_);
}

std::optional<Index> Region::damaged_canary() const {
  for (Index offset = bytes(), end = canaries_end(); offset < end; ++offset) {
    if (data_[offset] != canary_) return offset;
  }
  for (Index offset = canaries_begin(); offset < 0; ++offset) {
    if (data_[offset] != canary_) return offset;
  }
  return std::nullopt;
}

bool Region::guards(const std::byte* address) const {
  return (begin_ - kGuard <= address && address < begin_) ||
         (begin_ + capacity_ <= address && address < begin_ + capacity_ + kGuard);
}

std::uint64_t hash_bytes(const std::byte* data, Index bytes) {
  constexpr Index kBlock = 1 << 16;
  if (bytes <= kBlock) return hash_block(data, bytes);
  std::atomic<std::uint64_t> total = 0;
  reference::parallel_for(ceil_div(bytes, kBlock), kBlock / 4.0, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      const Index first = block * kBlock;
      total += random_bits(hash_block(data + first, std::min(kBlock, bytes - first)), block);
    }
  });
  return total;
}

}  // namespace assay::checking

std::size_t assay::describe_fault_address(const void* address, std::span<char> text) {
  const auto* const byte = static_cast<const std::byte*>(address);
  for (const checking::Region* const region : checking::live_regions) {
    if (region == nullptr || !region->guards(byte)) continue;
    const bool before = byte < region->data();
    const Index distance = before ? region->data() - byte : byte - region->data() - region->bytes();
    std::array<char, 24> digits{};
    const char* const last = std::to_chars(digits.begin(), digits.end(), distance).ptr;

    std::size_t length = 0;
    const auto append = [&](std::string_view part) {
      length += part.copy(text.data() + length, text.size() - length);
    };
    append(distance == 0 ? std::string_view("just") : std::string_view(digits.data(), last));
    append(distance == 0 ? "" : distance == 1 ? " byte" : " bytes");
    append(before ? " before the start of " : " past the end of ");
    append(region->label());
    return length;
  }
  return 0;
}
