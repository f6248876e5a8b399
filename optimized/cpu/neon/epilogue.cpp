// The second half of a tile kernel. Each step is chosen once, and then passes over all the sums.
#include <algorithm>

#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/post_ops.h"
#include "optimized/cpu/neon/tile.h"

namespace assay::optimized::neon {
namespace {

// Of Offsets, a Row or a TileCursor.
template <class Place>
Index member(const Place& place, Addressing addressing) {
  const Index members[] = {0, place.channel, place.full, place.out, 0};
  return members[static_cast<int>(addressing)];
}

class Finisher {
 public:
  Finisher(const EpilogueSpec& spec, const TileCall& call, Tile& tile)
      : spec_(spec), epilogue_(spec.epilogue), call_(call), tile_(tile) {}

  void run() {
    if (const auto& bias = epilogue_.integer_bias) {
      Quad values[kMostSums];
      for (int row = 0; row < tile_.rows; ++row) {
        if (row == 0 || differs_by_row(*bias)) load_codes(line(*bias, row), values);
        for (int quad = 0; quad < tile_.quads; ++quad) tile_.row(row)[quad] += values[quad];
      }
    }
    if (!epilogue_.keeps_integer()) convert_sums();
    for (int row = 0; row < tile_.rows; ++row)
      store_codes(line(epilogue_.out, row), tile_.row(row).data());
  }

 private:
  bool differs_by_row(const Operand& operand) const {
    return member(spec_.differs_by_row, operand.addressing) != 0;
  }

  Line line(const Operand& operand, int row) const {
    const Index size = size_of(operand.type);
    if (operand.addressing == Addressing::gathered) {
      return {address_of(call_.gathered) + static_cast<Index>(operand.tensor) * kGatheredPitch,
              size, tile_.columns};
    }
    const Index first =
        member(call_.at, operand.addressing) +
        (differs_by_row(operand) ? member(row_of(call_, row), operand.addressing) : 0);
    return {address_of(call_.tensors[operand.tensor]) + first * size, size, tile_.columns,
            member(spec_.lane_stride, operand.addressing)};
  }

  void load_as_floats(const Operand& operand, int row, Quad* to) const {
    const std::span values = load_as_stored(operand.type, line(operand, row), to);
    if (!is_float(operand.type)) std::ranges::transform(values, to, integers_to_floats);
  }

  // factor * operands... / divisor
  void evaluate(const Step& step, int row, Quad* second) const {
    Quad next[kMostSums];
    const bool starts_with_factor = step.factor != 1 || step.operands.empty();
    if (starts_with_factor) {
      std::fill_n(second, tile_.quads, bits(real(step.factor)));
    } else {
      load_as_floats(step.operands.front(), row, second);
    }
    for (const Operand& operand : std::span(step.operands).subspan(starts_with_factor ? 0 : 1)) {
      load_as_floats(operand, row, next);
      for (int i = 0; i < tile_.quads; ++i) second[i] = bits(floats(second[i]) * floats(next[i]));
    }
    if (!step.divisor) return;
    load_as_floats(*step.divisor, row, next);
    for (int i = 0; i < tile_.quads; ++i) second[i] = bits(floats(second[i]) / floats(next[i]));
  }

  void apply(const Step& step) {
    if (is_activation(step.post_op.kind)) return apply_unary(step.post_op, tile_.all());
    bool by_row = step.divisor && differs_by_row(*step.divisor);
    for (const Operand& operand : step.operands) by_row |= differs_by_row(operand);
    Quad second[kMostSums];
    const int rows = by_row ? tile_.rows : 1;
    for (int row = 0; row < rows; ++row) evaluate(step, row, second + Index{row} * tile_.quads);
    apply_binary(step.post_op, tile_.all(), {second, second + Index{rows} * tile_.quads});
    if (step.round_after) apply_unary({.kind = PostOpKind::round}, tile_.all());
  }

  // Leaves the output's codes.
  void convert_sums() {
    const DataType type = epilogue_.out.type;
    if (epilogue_.integer_sum) std::ranges::transform(tile_.all(), tile_.sums, integers_to_floats);
    for (const Step& step : epilogue_.steps) apply(step);
    if (epilogue_.rounding == Rounding::stochastic && is_float(type) && size_of(type) < 4) {
      for (int row = 0; row < tile_.rows; ++row) {
        round_stochastically(type, tile_.row(row), call_.at.out + row_of(call_, row).out,
                             spec_.lane_stride.out);
      }
    }
    narrow(type, tile_.all());
  }

  const EpilogueSpec& spec_;
  const Epilogue& epilogue_;
  const TileCall& call_;
  Tile& tile_;
};

}  // namespace

void finish(const EpilogueSpec& spec, const TileCall& call, Tile& tile) {
  Finisher(spec, call, tile).run();
}

}  // namespace assay::optimized::neon
