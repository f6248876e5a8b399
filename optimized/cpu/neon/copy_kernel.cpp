// The one kernel behind all packing: it converts, takes off zero points, interleaves and
// transposes, one small patch of lines at a time.
#include <algorithm>
#include <cstring>

#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/kernels.h"

namespace assay::optimized::neon {
namespace {

constexpr int kPatchLines = 16, kPatchLanes = 32;

// Where a patch starts: the addresses of its source, target and zero points.
struct Place {
  Index source = 0, target = 0, zero_points = 0;
};

std::array<Quad, kLanes> transposed(Quad a, Quad b, Quad c, Quad d) {
  const Quad ac0 = vzip1q_u32(a, c), ac1 = vzip2q_u32(a, c);
  const Quad bd0 = vzip1q_u32(b, d), bd1 = vzip2q_u32(b, d);
  return {vzip1q_u32(ac0, bd0), vzip2q_u32(ac0, bd0), vzip1q_u32(ac1, bd1), vzip2q_u32(ac1, bd1)};
}

class Copy final : public InterpretedKernel {
 public:
  explicit Copy(const CopySpec& spec)
      : spec_(spec),
        size_(size_of(spec.from)),
        zero_(spec.zero_point.value_or(CopySpec::Strides{})),
        integers_(!is_float(spec.from)),
        converts_floats_(spec.to != spec.from && (is_float(spec.from) || is_float(spec.to))),
        moves_bytes_(spec.to == spec.from && spec.to_bytes == size_ && spec.source.lane == 1 &&
                     spec.together == 1 && !spec.zero_point && !spec.flips_sign &&
                     spec.stored_lanes == spec.lanes) {}

  void call(const std::array<Index, 5>& arguments) const override {
    const auto [source, target, lines, chunks, zero_points] = arguments;
    const CopySpec::Strides& from = spec_.source;
    for (Index line = 0; line < lines; line += kPatchLines) {
      const auto height = static_cast<int>(std::min<Index>(kPatchLines, lines - line));
      for (Index chunk = 0; chunk < chunks; ++chunk) {
        for (int lane = 0; lane < spec_.lanes; lane += kPatchLanes) {
          copy_patch(
              {source + (line * from.line + chunk * from.chunk + lane * from.lane) * size_,
               target + line / spec_.together * spec_.to_line + chunk * spec_.to_chunk +
                   lane * spec_.to_bytes * spec_.together,
               zero_points + (line * zero_.line + chunk * zero_.chunk + lane * zero_.lane) * 4},
              height, std::min(kPatchLanes, spec_.lanes - lane),
              std::min(kPatchLanes, spec_.stored_lanes - lane));
        }
      }
    }
  }

 private:
  void copy_patch(const Place& at, int lines, int lanes, int stored_lanes) const {
    if (moves_bytes_) {
      for (Index line = 0; line < lines; ++line) {
        std::memcpy(pointer_to<void>(at.target + line * spec_.to_line),
                    pointer_to<void>(at.source + line * spec_.source.line * size_), lanes * size_);
      }
      return;
    }
    const Index pitch = quads_in(stored_lanes);
    Quad patch[kPatchLines * kPatchLanes / kLanes];
    const std::span values(patch, patch + lines * pitch);
    if (pitch > quads_in(lanes)) std::ranges::fill(values, Quad{});
    if (spec_.transposes()) load_transposed(at.source, lines, lanes, patch, pitch);
    for (Index line = 0; !spec_.transposes() && line < lines; ++line) {
      load_codes({at.source + line * spec_.source.line * size_, size_, lanes, spec_.source.lane},
                 patch + line * pitch);
    }
    if (integers_ || converts_floats_) widen(spec_.from, values);
    if (spec_.zero_point) subtract_zero_points(at.zero_points, lines, lanes, patch, pitch);
    if (spec_.flips_sign) std::ranges::for_each(values, [](Quad& x) { x ^= 0x80; });
    if (converts_floats_ && integers_) std::ranges::transform(values, patch, integers_to_floats);
    if (converts_floats_) narrow(spec_.to, values);
    for (int line = 0; line < lines; line += spec_.together) {
      Quad* const first = patch + line * pitch;
      if (spec_.together > 1) interleave(first, std::min(spec_.together, lines - line), pitch);
      store_codes({at.target + line / spec_.together * spec_.to_line,
                   spec_.to_bytes * spec_.together, stored_lanes},
                  first);
    }
  }

  void load_transposed(Index source, int lines, int lanes, Quad* patch, Index pitch) const {
    for (int first = 0; first < lanes; first += kLanes) {
      Quad runs[kLanes][kPatchLines / kLanes] = {};
      for (int i = 0; i < std::min(kLanes, lanes - first); ++i)
        load_codes({source + (first + i) * spec_.source.lane * size_, size_, lines}, runs[i]);
      for (int i = 0; i < quads_in(lines); ++i) {
        const auto square = transposed(runs[0][i], runs[1][i], runs[2][i], runs[3][i]);
        for (int j = 0; j < kLanes; ++j)
          patch[(i * kLanes + j) * pitch + first / kLanes] = square[j];
      }
    }
  }

  void subtract_zero_points(Index address, int lines, int lanes, Quad* patch, Index pitch) const {
    Quad points[kPatchLanes / kLanes];
    for (Index line = 0; line < lines; ++line) {
      if (line == 0 || zero_.line != 0)
        load_codes({address + line * zero_.line * 4, 4, lanes, zero_.lane}, points);
      for (int quad = 0; quad < quads_in(lanes); ++quad) patch[line * pitch + quad] -= points[quad];
    }
  }

  // Into the first of the lines.
  void interleave(Quad* first, int lines, Index pitch) const {
    const auto width = static_cast<std::uint32_t>(spec_.to_bytes * 8), mask = (1U << width) - 1;
    for (Index quad = 0; quad < pitch; ++quad) {
      first[quad] &= mask;
      for (int line = 1; line < lines; ++line)
        first[quad] |= (first[line * pitch + quad] & mask) << line * width;
    }
  }

  const CopySpec spec_;
  const Index size_;
  const CopySpec::Strides zero_;
  const bool integers_, converts_floats_, moves_bytes_;
};

}  // namespace

std::unique_ptr<InterpretedKernel> make_kernel(const CopySpec& spec) {
  return std::make_unique<Copy>(spec);
}

}  // namespace assay::optimized::neon
