#include "optimized/cpu/packing/separate_epilogue.h"

#include <algorithm>

#include "optimized/cpu/packing/gather.h"

namespace assay::optimized {
namespace {

constexpr Index kWidest = kGatheredLanes;  // Lanes in one call.
constexpr Index kTransposedLanes = 256;    // With the next, a piece that stays in the L1 cache.
constexpr Index kTransposedLines = 16;
constexpr Index kTransposedPitch = spread_pitch(kTransposedLanes * 4);

bool continues(const Axis& outer, const Axis& inner) {
  const Offsets next = inner.stride * inner.extent;
  return outer.stride.out == next.out && outer.stride.full == next.full &&
         outer.stride.channel == next.channel;
}

}  // namespace

struct SeparateEpilogue::Line {
  Offsets at;
  Index sums = 0;

  Line operator+(const Line& other) const { return {at + other.at, sums + other.sums}; }
  Line operator*(Index n) const { return {at * n, sums * n}; }
};

SeparateEpilogue::SeparateEpilogue(const Nest& nest, const Epilogue& epilogue, const Grid& rows,
                                   Index column_block, KernelLibrary& library,
                                   BufferLayout& workspace)
    : nest_(nest),
      pitch_(sums_pitch(column_block)),
      outer_rank_(rows.rank - 1),
      lane_stride_(nest.column.stride),
      line_stride_(nest.rows.back().stride),
      line_pitch_(nest.finishes_along_rows() ? kTransposedPitch : pitch_) {
  Index run = 1;
  while (outer_rank_ > 0 && rows.blocks_along(outer_rank_) == 1 &&
         continues(nest.rows[outer_rank_ - 1], nest.rows[outer_rank_])) {
    run *= rows.extent[outer_rank_--];
  }
  Dims lengths = {std::min(column_block, nest.column.extent), nest.column.extent % column_block};
  const bool any_length = nest.row_offsets && nest.finishes_along_rows();
  const auto widths = [&](Index widest) {
    return any_length ? any_widths(widest) : chunk_widths(widest, lengths);
  };
  if (nest.finishes_along_rows()) {
    std::swap(lane_stride_, line_stride_);
    lengths = {run * rows.block[outer_rank_], run * rows.last_block_along(outer_rank_)};
    transposer_ = Copier(library,
                         {.from = DataType::s32,
                          .to = DataType::s32,
                          .source = {.lane = pitch_ / 4, .line = 1},
                          .to_line = kTransposedPitch},
                         widths(kFewestLanes));
    transposed_ = workspace.add<std::byte>(kTransposedLines * kTransposedPitch);
  }

  // To the kernel, a gathered operand is the line with its number.
  Epilogue steps = epilogue;
  for_each_operand(steps, [&](Operand& operand) {
    if (operand.addressing != Addressing::gathered) return;
    gathered_.push_back(operand);
    operand = {gathered_.size() - 1, gathered_type(operand.type), Addressing::gathered};
  });
  gathered_lines_ = workspace.add<std::byte>(std::ssize(gathered_) * kGatheredPitch);
  for (const Index lanes : widths(kWidest)) {
    const TileSpec spec{
        .rows = 1,
        .columns = static_cast<int>(lanes),
        .finish = EpilogueSpec{steps, lane_stride_},
        .step = {0, 0, line_pitch_, 0, line_stride_.out, line_stride_.full, line_stride_.channel}};
    kernels_.emplace_back(lanes, library.kernel(spec));
  }
}

void SeparateEpilogue::finish_lanes(const Line& line, Index lanes, Index lines,
                                    void* const* tensors, std::byte* workspace) const {
  static constexpr Row kOnlyRow{};
  std::byte* const gathered = gathered_lines_.in(workspace);
  const Index together = gathered_.empty() ? lines : 1;
  Index done = 0;
  for (const auto& [width, kernel] : kernels_) {
    for (; lanes - done >= width; done += width) {
      for (Index first = 0; first < lines; first += together) {
        const Offsets at = line.at + lane_stride_ * done + line_stride_ * first;
        for (std::size_t i = 0; i < gathered_.size(); ++i)
          gather(gathered_[i], tensors, at.full, lane_stride_.full, width,
                 gathered + i * kGatheredPitch);
        const Index sums = line.sums + first * line_pitch_ + done * 4;
        TileCall call{.at = {0, 0, sums, address_of(&kOnlyRow), at.out, at.full, at.channel},
                      .count = together,
                      .tensors = tensors,
                      .gathered = gathered};
        kernel(&call);
      }
    }
  }
}

void SeparateEpilogue::finish(const OutputBlock& block, const std::byte* sums, void* const* tensors,
                              std::byte* workspace) const {
  Line first{block.at, address_of(sums)};
  PerAxis<Line> strides{};
  Index run = 1, pitch = pitch_;
  for (std::size_t i = nest_.rows.size(); i-- > 0; pitch *= block.rows[i].size()) {
    strides[i] = {nest_.rows[i].stride, pitch};
    if (i < outer_rank_) {
      first.sums -= block.rows[i].begin * pitch;
    } else {
      first.at = first.at + strides[i].at * block.rows[i].begin;
      run *= block.rows[i].size();
    }
  }
  const Index columns = block.columns.size();
  const Offsets &along_run = nest_.rows.back().stride, &along_columns = nest_.column.stride;
  for_each_in(block.rows.data(), strides.data(), outer_rank_, first, [&](const Line& line) {
    if (!nest_.finishes_along_rows()) return finish_lanes(line, columns, run, tensors, workspace);
    std::byte* const transposed = transposed_.in(workspace);
    for (Index column = 0; column < columns; column += kTransposedLines) {
      for (Index row = 0; row < run; row += kTransposedLanes) {
        const Index lines = std::min(kTransposedLines, columns - column);
        const Index lanes = std::min(kTransposedLanes, run - row);
        transposer_.copy({sums + (line.sums - address_of(sums)) + row * pitch_ + column * 4},
                         transposed, lanes, round_up(lines, kFewestLanes));
        finish_lanes({line.at + along_run * row + along_columns * column, address_of(transposed)},
                     lanes, lines, tensors, workspace);
      }
    }
  });
}

}  // namespace assay::optimized
