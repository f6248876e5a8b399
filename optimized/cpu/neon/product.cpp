#include <algorithm>

#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/tile.h"

namespace assay::optimized::neon {
namespace {

constexpr Index kStepsAtOnce = 2 * Index{QuantisedPanel::kSteps};  // No block is shorter.

// One block of a QuantisedPanel, with its scales and zero points widened.
class QuantisedBlock {
 public:
  QuantisedBlock(const QuantisedPanel& panel, Index address, int quads)
      : panel_(panel), next_(address + panel.header_bytes()), quads_(quads) {
    const auto load = [&](DataType type, Index offset, Quad* to) {
      load_as_stored(type, {address + offset, size_of(type), quads * kLanes}, to);
    };
    if (panel.scale) load(*panel.scale, 0, scales_);
    if (panel.zero_point) load(*panel.zero_point, panel.zero_points_offset(), zero_points_);
  }

  // The next kStepsAtOnce steps as f32, one after another.
  void dequantise(Quad* terms) {
    const bool nibbles = bits_of(panel_.type) == 4, integers = !is_float(panel_.type);
    for (Index step = 0; step < kStepsAtOnce; ++step) {
      const Index within = step % QuantisedPanel::kSteps;
      Quad* const line = terms + step * quads_;
      if (!nibbles) load_codes({next_ + within * panel_.columns, 1, quads_ * kLanes}, line);
      for (Index quad = 0; nibbles && quad < quads_; ++quad)
        line[quad] = read<Quad>(next_ + quad * kQuadBytes) >> std::uint32_t(4 * within) & 0xf;
      if (within + 1 == QuantisedPanel::kSteps) next_ += panel_.steps_bytes();
    }
    widen(panel_.type, {terms, terms + kStepsAtOnce * quads_});
    for (Index step = 0; step < kStepsAtOnce; ++step) {
      for (int quad = 0; quad < quads_; ++quad, ++terms) {
        Quad x = panel_.zero_point ? *terms - zero_points_[quad] : *terms;
        if (integers) x = integers_to_floats(x);
        *terms = panel_.scale ? bits(floats(x) * floats(scales_[quad])) : x;
      }
    }
  }

 private:
  const QuantisedPanel& panel_;
  Index next_;
  const int quads_;
  Quad scales_[kMostSums], zero_points_[kMostSums];
};

}  // namespace

// Takes the widest strip that fits, again and again. None crosses from one group into the next.
Product::Product(const ProductSpec& spec, int rows, int columns) : spec_(spec) {
  const Strips& strips = spec.recipe->multiplies_bytes() ? dot_strips(spec) : widened_strips(spec);
  const auto& by_width = strips.run[rows - 1];
  const bool along_depth = spec.pattern == Pattern::along_depth;
  const int unit = along_depth ? 1 : kLanes;
  const int group = spec.group_width > 1 ? static_cast<int>(spec.group_width) : columns + kLanes;
  const Index b_lane = along_depth          ? spec.b_column
                       : strips.b_lane != 0 ? strips.b_lane
                                            : size_of(spec.b_type);
  // Without strips for part of a quad, B is packed, or the sum is empty and nothing is read.
  const bool may_overhang =
      spec.pattern == Pattern::shared && (spec.b_padded || by_width[0] == nullptr);
  const int end = may_overhang ? quads_in(columns) * kLanes : columns;
  for (int column = 0; column < end;) {
    const int left = std::min(end - column, group - column % group);
    int width = std::min(left / unit, Strips::kWidths - 1);
    while (width > 0 && by_width[width] == nullptr) --width;
    const int lanes = width > 0 ? width * unit : std::min(left, kLanes);
    pieces_.push_back({by_width[width], column / group * spec.a_group + column * strips.a_lane,
                       column * b_lane, Index{column} * 4, lanes});
    column += lanes;
  }
}

void Product::run(const TileCall& call, Tile& tile) const {
  Strip strip{.a_step = spec_.a_step,
              .b_step = spec_.b_step,
              .b_column = spec_.b_column,
              .segments = {call.segments, call.segments_end},
              .b_type = spec_.b_type,
              .sums_pitch = Index{tile.quads} * kQuadBytes};
  for (int row = 0; row < tile.rows; ++row) strip.rows[row] = row_of(call, row).a;
  if (spec_.quantised || spec_.pattern == Pattern::along_depth)
    std::ranges::fill(tile.all(), Quad{});
  spec_.quantised ? run_quantised(call, strip, tile)
                  : run_pieces(strip, call.at.a, call.at.b, tile);
  if (spec_.recipe->lane == Lane::integers_as_f32) narrow(DataType::s32, tile.all());
  if (spec_.a_zero.present() || spec_.b_zero.present()) compensate(spec_, call, tile);
}

void Product::run_pieces(Strip& strip, Index a, Index b, Tile& tile) const {
  for (const Piece& piece : pieces_) {
    strip.a = a + piece.a;
    strip.b = b + piece.b;
    strip.sums = address_of(tile.sums) + piece.sums;
    strip.lanes = piece.lanes;
    piece.run(strip);
  }
}

// A few steps at a time become f32 on the stack, and meet every row from there.
void Product::run_quantised(const TileCall& call, Strip& strip, Tile& tile) const {
  const QuantisedPanel& panel = *spec_.quantised;
  static constexpr Segment kSome{.steps = kStepsAtOnce};
  Quad terms[kStepsAtOnce * kMostSums];
  strip.segments = {&kSome, 1};
  strip.b_step = strip.sums_pitch;
  strip.adds = true;
  for (const Segment& segment : std::span(call.segments, call.segments_end)) {
    Index address = call.at.b + segment.b;
    for (Index first = 0; first < segment.steps; first += panel.block) {
      QuantisedBlock block(panel, address, tile.quads);
      for (Index step = first; step < first + panel.block; step += kStepsAtOnce) {
        block.dequantise(terms);
        run_pieces(strip, call.at.a + segment.a + step * spec_.a_step, address_of(terms), tile);
      }
      address += panel.block_bytes();
    }
  }
}

}  // namespace assay::optimized::neon
