// The kernel that turns stored elements of a factor into the terms of its products.
#include <algorithm>
#include <utility>

#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/kernels.h"
#include "optimized/cpu/neon/post_ops.h"

namespace assay::optimized::neon {
namespace {

// Leaves the values as they are where they are those of the line before.
void load_side(const DequantiseSpec::Side& side, const std::byte* first, Index line, int lanes,
               Quad* values) {
  if (line > 0 && !side.by_line) return;
  const Index size = size_of(side.type);
  load_as_stored(side.type,
                 {address_of(first) + line * (side.by_lane ? kGatheredPitch : size), size, lanes,
                  side.by_lane ? 1 : 0},
                 values);
}

class Dequantise final : public InterpretedKernel {
 public:
  explicit Dequantise(DequantiseSpec spec) : spec_(std::move(spec)) {}

  void call(const std::array<Index, 5>& arguments) const override {
    const DequantiseCall& call = *pointer_to<const DequantiseCall>(arguments[0]);
    const auto lanes = static_cast<int>(call.vectors * kFewestLanes), quads = quads_in(lanes);
    constexpr Index kMostQuads = kGatheredLanes / kLanes;
    Quad terms[kMostQuads], zero_points[kMostQuads], scales[kMostQuads];
    for (Index line = 0; line < call.lines; ++line) {
      const std::span values = load_as_stored(
          spec_.from,
          {address_of(call.source) + line * call.source_pitch, size_of(spec_.from), lanes}, terms);
      if (spec_.zero_point) {
        load_side(*spec_.zero_point, call.zero_points, line, lanes, zero_points);
        for (int i = 0; i < quads; ++i) terms[i] -= zero_points[i];
      }
      if (spec_.to_float && !is_float(spec_.from))
        std::ranges::transform(values, terms, integers_to_floats);
      for (const PostOp& pre_op : spec_.pre_ops) apply_unary(pre_op, values);
      if (spec_.scale) {
        load_side(*spec_.scale, call.scales, line, lanes, scales);
        for (int i = 0; i < quads; ++i) terms[i] = bits(floats(terms[i]) * floats(scales[i]));
      }
      store_codes({address_of(call.target) + line * call.target_pitch, 4, lanes}, terms);
    }
  }

 private:
  const DequantiseSpec spec_;
};

}  // namespace

std::unique_ptr<InterpretedKernel> make_kernel(const DequantiseSpec& spec) {
  return std::make_unique<Dequantise>(spec);
}

}  // namespace assay::optimized::neon
