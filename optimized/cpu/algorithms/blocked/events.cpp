#include "optimized/cpu/algorithms/blocked/events.h"

#include <algorithm>
#include <cmath>

#include "optimized/cpu/algorithms/blocked/tiled_nest.h"

namespace assay::optimized {
namespace {

constexpr double kL3BytesPerCycle = 8;
constexpr double kDequantiseCycles = 1;  // For a vector of integers, in the kernel.
constexpr double kShortRunBytes = 256;
constexpr Index kLongRunBytes = 4096, kFewestRuns = 4;
constexpr double kContendedCycles = 300;  // For a line to move between cores; longer work hides it.
constexpr Index kL1WayBytes = 4096;

// The share of a window's products that do not fall in the padding, from a few sample rows.
double reached_share(const Nest& nest, const NestWindow& window) {
  constexpr Index kSamples = 4;
  const Index rows = nest.rows[window.row].extent, depth = nest.depth[window.depth].extent;
  if (rows > kSamples) return std::min(1.0, real(window.size) / real(depth));
  Index reached = 0;
  for (Index row = 0; row < rows; ++row)
    reached += reached_depth(nest, window, row, {0, depth}).size();
  return real(reached) / real(rows * depth);
}

double stored_bytes(const Factor& factor) { return bits_of(factor.stored_type()) / 8.0; }

// Counts one average pass, and then the task.
class Counter {
 public:
  Counter(const Nest& nest, const Tiling& tiling, const Machine& machine)
      : nest_(nest), tiling_(tiling), machine_(machine) {
    for (const Axis& axis : nest.rows) rows_ *= real(axis.extent);
    for (const Axis& axis : nest.depth) depth_ *= real(axis.extent);
    rows_ /= real(tiling.rows.blocks());
    depth_ /= real(tiling.depth.blocks());
    columns_ = real(nest.column.extent) / real(tiling.column_blocks);
    panels_ = real(ceil_div(nest.column.extent, tiling.panel)) / real(tiling.column_blocks);
    passes_ = real(tiling.depth.blocks()) / real(tiling.splits);
    if (nest.recipe().rows_by_pitch) {
      const Index together = std::min(nest.recipe().instruction_rows, tiling.tile_rows);
      tiles_ = pieces_by_pitch(tiling.tile_rows);
      idle_rows_ = pieces_by_pitch(together) * real(together) - rows_;
      return;
    }
    for (const NestWindow& window : nest.windows) {
      const Index taps = std::min(nest.rows[window.row].extent, nest.depth[window.depth].extent);
      const Index blocks =
          tiling.rows.blocks_along(window.row) * tiling.depth.blocks_along(window.depth);
      regions_ *= std::min(real(tiling.rows.block[window.row]), 1 + real(taps - 1) / real(blocks));
      reached_ *= reached_share(nest, window);
    }
    const bool by_line = tiling.sliding_steps > 0;
    const double lines = by_line ? rows_ / real(tiling.rows.block[tiling.rows.rank - 1]) : 0;
    tiles_ =
        std::min(rows_, std::ceil(rows_ / real(tiling.tile_rows)) + (regions_ + lines - 1) / 2);
  }

  Events count(const Epilogue& epilogue) {
    count_kernel();
    if (!nest_.empty_sum()) {
      count_l2_traffic();
      count_a();
      count_b();
      events_[Event::bandwidth_bound_byte] =
          std::max(0.0, events_[Event::l3_byte] - kL3BytesPerCycle * busy_cycles_);
    }
    events_[Event::pass] = 1;
    if (!nest_.windows.empty() && tiling_.rows.blocks() * tiling_.depth.blocks() > 1) {
      events_[Event::table_entry] = rows_ + regions_ * (10 + real(tiling_.segments()));
    }
    for (double& count : events_.values) count *= passes_;
    count_finish(epilogue);
    return events_;
  }

 private:
  bool along_depth() const { return nest_.pattern == Pattern::along_depth; }
  bool prepacked() const { return tiling_.prepacks_b; }

  // Of at most `height` rows, in a block. They span the lines of a copy, but not those in place.
  double pieces_by_pitch(Index height) const {
    const Grid& grid = tiling_.rows;
    std::size_t cut = grid.rank - 1;
    while (tiling_.stages_a && cut > 0 && grid.blocks_along(cut) == 1) --cut;
    const Index run = tiling_.stages_a ? grid.block_size() : grid.block[cut];
    const Index last = run / grid.block[cut] * grid.last_block_along(cut),
                others = grid.blocks_along(cut) - 1;
    return rows_ * real(others * ceil_div(run, height) + ceil_div(last, height)) /
           real(others * run + last);
  }

  void count_kernel() {
    const Index inner = tiling_.inner_block(),
                single = round_up(inner, tiling_.depth_unit) / nest_.recipe().depth_per_lane();
    const Index whole = along_depth() ? single / nest_.lanes() : single,
                odd = along_depth() ? single % nest_.lanes() : 0;
    const double segments = depth_ * reached_ / real(inner), height = (rows_ + idle_rows_) / tiles_,
                 calls = tiles_ * panels_;
    steps_ = segments * real(whole + odd + (tiling_.variant != nullptr ? 1 : 0));
    const auto across = [&](Index columns) {
      return real(along_depth() ? columns : ceil_div(columns, nest_.lanes()));
    };
    const Index full = nest_.column.extent / tiling_.panel,
                rest = nest_.column.extent % tiling_.panel;
    const double vectors =
        (real(full) * across(tiling_.panel) + across(rest)) / real(tiling_.column_blocks);
    const double step = real(full) * step_cycles(nest_.recipe(), height, across(tiling_.panel)) +
                        (rest > 0 ? step_cycles(nest_.recipe(), height, across(rest)) : 0);
    busy_cycles_ = tiles_ * steps_ * step / real(tiling_.column_blocks);
    if (tiling_.quantised) busy_cycles_ += tiles_ * steps_ * vectors * kDequantiseCycles;
    if (passes_ > 1)
      events_[Event::partial_sum] = rows_ * (along_depth() ? panels_ : vectors) * (1 - 1 / passes_);
    if (nest_.recipe().multiplies_bytes()) count_compensation(segments, vectors);
    if (nest_.recipe().most_steps > 1) return count_matrix_unit(segments, vectors);
    events_[tiling_.variant != nullptr      ? Event::variant_cycle
            : nest_.recipe().keeps_narrow() ? Event::narrow_cycle
            : nest_.recipe().accumulates    ? Event::fused_cycle
                                            : Event::integer_cycle] += busy_cycles_;

    const bool slides = tiling_.sliding_steps > 0;
    const double shared =
        slides ? real(tiling_.sliding_steps) * height / (height + real(tiling_.sliding_steps) - 1)
               : 1;
    const double a_loads =
        rows_ * vectors * steps_ *
        real(nest_.group_width > 1 ? ceil_div(nest_.lanes(), nest_.group_width) : 1) / shared;

    events_[Event::step] = calls * steps_;
    events_[Event::tile_row] = rows_ * panels_;
    if (nest_.group_width > 0) {
      events_[Event::grouped_load] = a_loads;
    } else {
      events_[Event::shared_load] = rows_ * panels_ * steps_;
    }
    if (!nest_.recipe().keeps_narrow()) {
      const double widened = nest_.group_width > 0 ? 2 * a_loads : 4 * rows_ * panels_ * steps_;
      events_[Event::widening] = (size_of(tiling_.a_type) < 4 ? widened : 0) +
                                 (size_of(tiling_.b_type) < 4 ? tiles_ * vectors * steps_ : 0);
    }
    events_[Event::tile] = calls;
    events_[Event::call] = tiling_.holds_b ? 2 * regions_ * panels_ + (slides ? calls / 2 : 0)
                                           : tiles_ * (rest > 0 ? 2 : 1);
    const bool fixed = slides || has_fixed_steps(nest_, tiling_);
    events_[fixed ? Event::fixed_segment : Event::looped_segment] = calls * segments;
    if (!fixed) events_[Event::single_step] = calls * segments * real(whole % kUnroll + odd);
    if (along_depth()) events_[Event::lane_sum] = rows_ * vectors;
  }

  // A zero point that B has of its own is taken to be 0.
  void count_compensation(double segments, double vectors) {
    double cycles = nest_.a.zero_point ? vectors * (tiles_ * (2 * segments + 6) + rows_ / 2) : 0;
    if (tiling_.b_type != nest_.b.type)
      cycles += rows_ * panels_ * (8 + 5 * segments + steps_ / real(nest_.lanes()));
    events_[Event::fused_cycle] += cycles;
  }

  // Here the steps were counted as if an instruction took one.
  void count_matrix_unit(double segments, double vectors) {
    busy_cycles_ /= real(tiling_.depth_unit / nest_.recipe().depth_per_lane());
    events_[Event::matrix_cycle] = busy_cycles_;
    events_[Event::looped_segment] = tiles_ * panels_ * segments;
    events_[Event::partial_sum] += rows_ * vectors;
    events_[Event::tile] = 4 * tiles_ * panels_;
    const double lines =
        tiling_.stages_a ? 1 : rows_ / real(tiling_.rows.block[tiling_.rows.rank - 1]);
    const double runs =
        std::min(tiles_, lines * (tiles_ * real(tiling_.tile_rows) > rows_ ? 2 : 1));
    events_[Event::matrix_drain] = tiling_.holds_b ? runs * panels_ : tiles_;
  }

  // The held operand stays in L1 if it fits there beside the one that streams past.
  void count_l2_traffic() {
    const Index a_stride =
        tiling_.stages_a ? staged_step() : std::abs(nest_.inner().stride.a) * size_of(nest_.a.type);
    const Index b_stride =
        tiling_.packs_b || along_depth() ? 0 : nest_.inner().stride.b * size_of(nest_.b.type);
    const double height = rows_ / tiles_, width = columns_ / panels_,
                 step_depth = depth_ * reached_ / std::max(steps_, 1.0);
    const bool a_strided = a_stride >= kCacheLine && tiling_.sliding_steps == 0,
               b_strided = real(b_stride) > 4 * width;
    const double a_step =
        a_strided ? kCacheLine + 4 * height * groups_in(width)
                  : height * real(along_depth() ? 4 * nest_.lanes() : 4) * groups_in(width);
    const double b_step = tiling_.quantised
                              ? width * stored_bytes(nest_.b)
                              : width *
                                    real(tiling_.packs_b && nest_.recipe().lane == Lane::s16_pairs
                                             ? std::min<Index>(2, size_of(tiling_.b_type))
                                             : size_of(tiling_.b_type)) *
                                    step_depth;
    const double missed = overflow(steps_ * (a_step + b_step), machine_.l1_bytes),
                 all_steps = tiles_ * panels_ * steps_;
    const double a_again = nest_.group_width > 0 ? std::max(missed, 0.5)
                           : tiling_.holds_b     ? (a_strided ? std::max(missed, height / 16) : 1)
                                                 : std::max(missed, 1 / panels_);
    const double b_again = std::max(
        tiling_.holds_b ? missed
                        : overflow(steps_ * (a_step + b_step * panels_), machine_.l1_bytes),
        1 / tiles_);
    const auto aliasing = [&](Index stride) {
      return overflow(steps_ * real(std::min(stride & -stride, kL1WayBytes)), machine_.l1_bytes);
    };
    events_[a_strided ? Event::strided_a_line : Event::l2_a_byte] =
        all_steps * a_again * a_step / (a_strided ? kCacheLine : 1);
    events_[b_strided ? Event::strided_b_line : Event::l2_b_byte] =
        all_steps * b_again * b_step / (b_strided ? kCacheLine : 1);
    events_[Event::aliased_line] =
        all_steps * ((a_strided && a_stride % (2 * kCacheLine) == 0 ? aliasing(a_stride) : 0) +
                     (b_strided && tiles_ > 1 ? aliasing(b_stride) * b_step / kCacheLine : 0));
    if (nest_.group_width > 0 && !tiling_.stages_a) {
      // Each row and tap of a tile is a line of its own, a whole position's channels from the next.
      const Index position =
          nest_.column.extent / nest_.group_width * nest_.a_group * size_of(nest_.a.type);
      const double lines = (height + real(tiling_.sliding_steps)) * real(tiling_.segments());
      events_[Event::aliased_line] +=
          tiles_ * panels_ * lines *
          overflow(lines * real(std::min(position & -position, kL1WayBytes)), machine_.l1_bytes);
    }
    strides_in_place_ = {(a_strided || nest_.group_width > 0) && !tiling_.stages_a, b_strided};
  }

  double groups_in(double columns) const {
    return nest_.group_width > 0 ? columns / real(nest_.group_width) : 1;
  }

  Index staged_step() const {
    for (const Footprint::Dimension& dimension : footprint_.dimensions) {
      using Kind = Footprint::Dimension::Kind;
      if (dimension.kind == Kind::depth && dimension.index + 1 == nest_.depth.size())
        return dimension.target;
      if (dimension.kind == Kind::window &&
          static_cast<int>(dimension.index) == nest_.inner().window)
        return dimension.target * std::abs(nest_.inner().step);
    }
    return 0;
  }

  void count_copy(double elements, const Factor& factor, Index lane_stride, Index line_stride,
                  Index lanes, double lines) {
    const Index width = lane_stride == 1 ? nest_.lanes() : kFewestLanes;
    const double vectors = elements * real(ceil_div(lanes, width)) / real(lanes);
    if (lane_stride == 1 || lanes == 1) {
      events_[Event::copied_vector] += vectors;
    } else if (line_stride == 1) {
      const double gathered = std::fmod(lines, kFewestLanes) / lines;
      events_[Event::transposed_vector] += vectors * (1 - gathered);
      events_[Event::gathered_element] += elements * gathered;
    } else {
      events_[Event::gathered_element] += elements;
    }
    if (factor.dequantisation || (is_float(factor.type) && size_of(factor.type) == 1))
      events_[Event::copied_vector] += 2 * vectors;
    events_[Event::copy_call] += elements / (real(lanes) * lines);
  }

  // With one box of depth, consecutive tasks keep one operand's block.
  double sharers(Side side) const {
    if (passes_ > 1 || (nest_.group_width > 0 && (side == kA || tiling_.column_blocks > 1)))
      return 1;
    const Index same = side == kA ? tiling_.column_blocks : tiling_.rows.blocks();
    const Index other = side == kA ? tiling_.rows.blocks() : tiling_.column_blocks;
    if (columns_run_fastest(nest_) != (side == kA) && other > 1) return 1;
    return real(std::clamp<Index>(tiling_.tasks() / machine_.threads, 1, same));
  }

  // The share of memory's delay that a kernel waits for. Against a single vector it has no work to
  // hide that behind, unless it prefetches panels into L1 or reads several long runs side by side.
  double exposure(Side side, bool prefetched) const {
    const bool used_once = side == kA ? along_depth() && nest_.column.extent == 1
                                      : rows_ == 1 && tiling_.rows.blocks() == 1;
    if (!used_once) return prefetched ? 0 : 1;
    if (prefetched) return side == kB && fetches_by_panel(tiling_) ? 0 : 0.5;
    const bool several_in_place = side == kA ? tiling_.tile_rows >= kFewestRuns && !tiling_.stages_a
                                             : tiling_.panel >= kFewestRuns && !tiling_.packs_b;
    const Index run = tiling_.inner_block() * size_of(side == kA ? nest_.a.type : nest_.b.type);
    return along_depth() && several_in_place && run >= kLongRunBytes ? 0 : 1;
  }

  // `run` is the length of a contiguous piece, and `repeats` how often the kernel reads the block.
  void count_fetch(Side side, double bytes, double run, double tensor_bytes, double copy_bytes,
                   double repeats) {
    const double cold = overflow(tensor_bytes / machine_.threads, machine_.l2_bytes);
    const double kept = sharers(side) > 1 ? 1 - overflow(copy_bytes, machine_.l2_bytes) : 0;
    // A piece shorter than a cache line brings in all of one.
    const double share = cold * std::max(1.0, run < bytes ? kCacheLine / run : 1) *
                         (1 - kept * (1 - 1 / sharers(side)));
    const bool by_panel = side == kB && fetches_by_panel(tiling_);
    const bool prefetched = run >= bytes && (bytes <= kMostPrefetchedBytes || by_panel);
    events_[Event::l3_byte] += bytes * share;
    if (!prefetched) events_[Event::demand_miss_byte] += bytes * share;
    events_[Event::memory_byte] += bytes * share * exposure(side, prefetched) *
                                   overflow(tensor_bytes, kL2sInLastCache * machine_.l2_bytes);
    const bool in_place = side == kA ? !tiling_.stages_a : !tiling_.packs_b;
    if ((strides_in_place_[side] || (in_place && run < kShortRunBytes)) && !prefetched)
      events_[Event::unprefetched_line] += share * bytes / kCacheLine;
    const bool groups_interleave =
        side == kA && !nest_.batch.empty() && nest_.batch.back().stride.a == nest_.inner().extent;
    if (groups_interleave && run < bytes)
      events_[Event::interleaved_run] = share * bytes / std::max<double>(run, kCacheLine);
    const bool streams = tiling_.holds_b == (side == kA);
    const double sums = passes_ > 1 || nest_.finishes_along_rows() ? rows_ * columns_ * 4 : 0;
    const double resident = streams ? copy_bytes + (prefetched ? bytes * share : 0) + sums / 2
                                    : copy_bytes / (side == kA ? tiles_ : panels_);
    events_[Event::spilled_byte] +=
        copy_bytes * (repeats - 1) * overflow(resident, machine_.l2_bytes);
    if (streams && passes_ > 1)
      events_[Event::spilled_sum] = sums * overflow(resident + sums / 2, machine_.l2_bytes);
  }

  void count_a() {
    const auto &lanes = footprint_.dimensions[0],
               &lines = footprint_.dimensions[footprint_.flat ? 2 : 1];
    const auto elements_in = [&](const Footprint& footprint) {
      double count = rows_ * depth_ / real(tiling_.rows.block_size() * tiling_.depth.block_size());
      for (std::size_t i = 0; i < footprint.rank; ++i) count *= real(footprint.dimensions[i].block);
      return tiling_.stages_a ? count : std::min(count, rows_ * depth_ * groups_in(columns_));
    };
    const Footprint& source =
        nest_.recipe().rows_by_pitch ? folded_footprint_of(nest_, tiling_) : footprint_;
    const double elements = elements_in(footprint_);
    Index run = 1;
    for (std::size_t round = 0; round < source.rank; ++round) {
      for (std::size_t i = 0; i < source.rank; ++i) {
        if (source.dimensions[i].source == run) run *= source.dimensions[i].block;
      }
    }
    const double size = stored_bytes(nest_.a), bytes = elements_in(source) * size;
    const double blocks = real(tiling_.batches * tiling_.rows.blocks() * tiling_.depth.blocks() *
                               (nest_.group_width > 0 ? tiling_.column_blocks : 1));
    count_fetch(kA, bytes, real(run) * size, bytes * blocks,
                tiling_.stages_a ? elements * real(footprint_.element_bytes) : bytes,
                nest_.group_width > 0 ? 1 : panels_);
    if (!tiling_.stages_a) return;
    if (tiling_.variant != nullptr)
      events_[Event::copied_vector] += elements / sharers(kA) * (0.05 + 1 / real(lanes.block));
    const Index flat_lanes = lanes.block * footprint_.dimensions[1].block;
    count_copy(elements / sharers(kA), nest_.a, footprint_.flat ? 1 : lanes.source, lines.source,
               footprint_.flat ? flat_lanes : lanes.block, real(lines.block));
  }

  void count_b() {
    const double elements = depth_ * columns_, size = stored_bytes(nest_.b);
    const double packed = real(packed_box_bytes(nest_, tiling_)) * panels_,
                 bytes = prepacked() ? packed : elements * size;
    const Index across = nest_.column.stride.b, along = nest_.inner().stride.b;
    const Index columns = std::min(tiling_.column_block, nest_.column.extent),
                inner = tiling_.inner_block();
    const bool dense = prepacked() || (across == 1 && along <= columns) ||
                       (along == 1 && across <= inner * tiling_.segments());
    const double run = dense ? bytes : size * real(across == 1 ? columns : along == 1 ? inner : 1);
    count_fetch(kB, bytes, run,
                bytes * real(tiling_.batches * tiling_.column_blocks * tiling_.depth.blocks()),
                tiling_.packs_b ? packed : bytes, tiles_);
    if (!tiling_.packs_b || prepacked()) return;
    if (along_depth())
      return count_copy(elements / sharers(kB), nest_.b, along, across, inner, real(tiling_.panel));
    count_copy(elements / sharers(kB), nest_.b, across, along, columns, real(inner));
  }

  void count_finish(const Epilogue& epilogue) {
    const double outputs = rows_ * columns_, mine = outputs / real(tiling_.splits);
    const bool transposed = nest_.finishes_along_rows();
    const double lanes = std::min(real(nest_.lanes()), transposed ? rows_ : columns_ / panels_);
    events_[Event::epilogue_cycle] = mine / lanes * epilogue_cycles(epilogue);
    if (transposed) events_[Event::transposed_output] = mine;
    if ((transposed ? nest_.rows.back() : nest_.column).stride.out > 1)
      events_[Event::gathered_element] += mine;
    if (tiling_.splits > 1) events_[Event::split_output] = outputs;

    const double size = real(size_of(epilogue.out.type));
    const double cold = overflow(outputs * size * real(tiling_.output_blocks()) / machine_.threads,
                                 machine_.l2_bytes);
    const bool threads_share_rows =
        tiling_.column_blocks > 1 && tiling_.batches < machine_.threads &&
        (!columns_run_fastest(nest_) || tiling_.rows.blocks() < machine_.threads);
    if (machine_.threads > 1 && !transposed && threads_share_rows) {
      events_[Event::contended_run] =
          rows_ / real(tiling_.splits) / (1 + busy_cycles_ * passes_ / rows_ / kContendedCycles);
    }
    const bool by_panel = tiling_.holds_b && tiling_.splits == 1;
    const double run = size * (transposed ? rows_ : by_panel ? columns_ / panels_ : columns_);
    if (transposed || run < size * real(nest_.rows.back().stride.out)) {
      events_[Event::output_run] = cold * mine * size / run;
    }
  }

  const Nest& nest_;
  const Tiling& tiling_;
  const Machine& machine_;
  const Footprint footprint_ = footprint_of(nest_, tiling_);
  double rows_ = 1, columns_ = 1, depth_ = 1, panels_ = 1, tiles_ = 1, steps_ = 0;
  double passes_ = 1, regions_ = 1, reached_ = 1, busy_cycles_ = 0;
  double idle_rows_ = 0;                    // Multiplied only to fill an instruction.
  std::array<bool, 2> strides_in_place_{};  // The kernel itself strides through the tensor.
  Events events_;
};

}  // namespace

Events count_events(const Nest& nest, const Tiling& tiling, const Epilogue& epilogue,
                    const Machine& machine) {
  return Counter(nest, tiling, machine).count(epilogue);
}

}  // namespace assay::optimized
