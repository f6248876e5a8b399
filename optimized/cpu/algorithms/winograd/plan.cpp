#include "optimized/cpu/algorithms/winograd/plan.h"

#include <fmt/core.h>

#include <utility>

#include <vector>

#include "optimized/cpu/machine/parallel.h"
#include "optimized/cpu/packing/staging.h"
#include "optimized/cpu/tiling/streams.h"
#include "optimized/cpu/tiling/tasks.h"

namespace assay::optimized {
namespace {

constexpr int kMostPoints = kLargestPatch * kLargestPatch;
constexpr Index kTaps = Index{kWinogradTaps} * kWinogradTaps;

class WinogradPlan final : public Plan {
 public:
  WinogradPlan(const Nest& nest, const WinogradShape& shape, const Epilogue& epilogue,
               const Machine& machine)
      : nest_(nest),
        shape_(shape),
        tiling_(shape_.tiling),
        threads_(machine.threads),
        library_(machine),
        staging_(nest_, tiling_, library_, workspace_),
        separate_epilogue_(nest_, epilogue, tiling_.rows, tiling_.column_block, library_,
                           workspace_),
        inputs_(workspace_.add<std::byte>(boxes() * shape.points * shape.input_point_pitch)),
        point_sums_(workspace_.add<std::byte>(shape.points * shape.sums_point_pitch)),
        sums_(workspace_.add<std::byte>(
            sums_bytes(tiling_.rows.block_size() + 1, tiling_.column_block))),
        zeros_(shape.input_bytes) {
    make_kernels();
    library_.seal();
    info_.instruction = nest.recipe().name;
    info_.flushes_subnormals = library_.flushes_subnormals();
    info_.packed_bytes = tiling_.batches * tiling_.column_blocks * boxes() * shape.filter_box_bytes;
    info_.workspace_bytes = worker_count(threads_, tiling_.tasks()) * workspace_.bytes();
    info_.packed_layout =
        fmt::format("winograd {} {} panel {}/{} box {}", shape.transform->outputs,
                    name(nest.b.type), tiling_.panel, tiling_.column_block, tiling_.inner_block());
    for (const auto& axes : {nest.batch, {nest.column}, nest.depth}) {
      for (const Axis& axis : axes)
        info_.packed_layout += fmt::format(" {}/{}/{}", axis.extent, axis.stride.b, axis.step);
    }
  }

  void prepare(const Arguments& arguments) const override {
    const Index panels = ceil_div(nest_.column.extent, tiling_.panel);
    run_tasks(threads_, tiling_.batches * panels, [&](Index task, int) {
      for (Index box = 0; box < boxes(); ++box)
        transform_filters(task / panels, task % panels * tiling_.panel, box, arguments);
    });
  }

  void run(const Arguments& arguments) const override {
    run_workers(threads_, tiling_.tasks(), [&](TaskQueue& queue) {
      std::byte* const workspace = arguments.workspace + queue.worker() * workspace_.bytes();
      Index transformed = -1;
      for (Index task = 0; queue.next(task);) {
        const auto [batch, rows, block] = row_task(nest_, tiling_, task);
        const Index first = block.columns.begin;
        const bool new_rows = std::exchange(transformed, rows) != rows;
        for (Index box = 0; box < boxes(); ++box) {
          if (new_rows) transform_inputs(block, box, arguments.tensors, workspace);
          multiply(block, box, arguments.packed + filter_offset(batch, first, box), workspace);
          transform_outputs(block, box > 0, workspace);
        }
        separate_epilogue_.finish(block, sums_.in(workspace), arguments.tensors, workspace);
      }
    });
  }

 private:
  Index boxes() const { return tiling_.depth.blocks(); }
  Range channels(Index box) const { return tiling_.depth.box(box)[nest_.depth.size() - 1]; }
  Index steps(Index box) const {
    return ceil_div(channels(box).size(), nest_.recipe().depth_per_lane());
  }

  std::byte* inputs(Index box, std::byte* workspace) const {
    return inputs_.in(workspace) + box * shape_.points * shape_.input_point_pitch;
  }

  void make_kernels() {
    const Index step_bytes = tiling_.panel * 4;
    prefetches_ = prefetches_for(kUnroll * step_bytes, ceil_div(shape_.patches, tiling_.tile_rows));
    const DataType lanes = nest_.recipe().lane == Lane::f32 ? DataType::f32 : DataType::s32;
    TileSpec spec{.columns = static_cast<int>(tiling_.panel),
                  .product = ProductSpec{.recipe = &nest_.recipe(),
                                         .a_type = lanes,
                                         .b_type = lanes,
                                         .a_step = 4,
                                         .b_step = step_bytes,
                                         .b_padded = true,
                                         .prefetches = {prefetches_}},
                  .step = {.b = shape_.panel_bytes, .sums = step_bytes}};
    for (spec.rows = 1; spec.rows <= tiling_.tile_rows; ++spec.rows) {
      kernels_[spec.rows] = library_.kernel(spec);
      rows_[spec.rows - 1] = {(spec.rows - 1) * shape_.input_pitch,
                              (spec.rows - 1) * shape_.sums_pitch};
    }
    CopySpec copy{.from = nest_.b.type,
                  .to = lanes,
                  .source = {.lane = nest_.column.stride.b, .line = nest_.inner().stride.b},
                  .to_line = step_bytes};
    if (nest_.b.zero_point)
      copy.zero_point = {.lane = sides_offset(nest_, kB, nest_.column.stride)};
    filter_copier_ = Copier(library_, copy, chunk_widths(tiling_.panel, {nest_.column.extent}));
    const Index together = nest_.recipe().depth_per_lane();
    point_copier_ = Copier(library_,
                           {.from = lanes,
                            .to = lanes,
                            .to_bytes = 4 / together,
                            .together = static_cast<int>(together),
                            .source = {.lane = 1, .line = tiling_.panel},
                            .to_line = step_bytes},
                           {tiling_.panel});
  }

  Index filter_offset(Index batch, Index column, Index box) const {
    return ((batch * tiling_.column_blocks + column / tiling_.column_block) * boxes() + box) *
               shape_.filter_box_bytes +
           column % tiling_.column_block / tiling_.panel * shape_.panel_bytes;
  }

  // A window whose taps step backwards is a forward one with its filter reversed.
  bool reversed(std::size_t window) const {
    return nest_.depth[nest_.windows[window].depth].step < 0;
  }

  void transform_filters(Index batch, Index column, Index box, const Arguments& arguments) const {
    const Index together = nest_.recipe().depth_per_lane(), panel = tiling_.panel;
    const Index lanes = shape_.steps * together * panel;
    std::vector<std::int32_t> taps(kTaps * lanes), points(shape_.points * lanes);
    const auto bytes = [](std::int32_t* line) { return reinterpret_cast<std::byte*>(line); };
    const Offsets at = nest_.batch_offsets(batch) + nest_.column_offsets(column);
    for (Index tap = 0; tap < kTaps; ++tap) {
      const Index along[] = {tap / kWinogradTaps, tap % kWinogradTaps};
      Index offset = at.b + channels(box).begin * nest_.inner().stride.b;
      for (std::size_t i = 0; i < 2; ++i) {
        offset += (reversed(i) ? kWinogradTaps - 1 - along[i] : along[i]) *
                  nest_.depth[nest_.windows[i].depth].stride.b;
      }
      filter_copier_.copy(
          source_of(nest_.b, arguments.tensors, {offset, sides_offset(nest_, kB, at)}),
          bytes(&taps[tap * lanes]), std::min(panel, nest_.column.extent - column),
          channels(box).size());
    }
    shape_.transform->filter(bytes(taps.data()), bytes(points.data()), lanes * 4);
    std::byte* target = arguments.packed + filter_offset(batch, column, box);
    for (Index point = 0; point < shape_.points;
         ++point, target += shape_.filter_box_bytes / shape_.points) {
      point_copier_.copy({bytes(&points[point * lanes])}, target, panel, shape_.steps * together);
    }
  }

  // Calls visit(patch, image, y, x) with the first output of each patch, and returns how many.
  template <class Visit>
  Index for_each_patch(const Box& rows, Visit visit) const {
    const std::size_t rank = nest_.rows.size();
    const Range images = rank == 3 ? rows[0] : Range{0, 1}, ys = rows[rank - 2],
                xs = rows[rank - 1];
    Index patch = 0;
    for (Index image = images.begin; image < images.end; ++image) {
      for (Index y = ys.begin; y < ys.end; y += shape_.transform->outputs) {
        for (Index x = xs.begin; x < xs.end; x += shape_.transform->outputs)
          visit(patch++, image, y, x);
      }
    }
    return patch;
  }

  void transform_inputs(const OutputBlock& block, Index box, void* const* tensors,
                        std::byte* workspace) const {
    OperandView a = staging_.view(block, tiling_.depth.box(box), false, tensors, workspace);
    a.address += channels(box).begin * a.depth[nest_.depth.size() - 1];
    Range inside[2];  // Inputs that exist and that the block needs, counted as its outputs are.
    for (std::size_t i = 0; i < 2; ++i) {
      const NestWindow& window = nest_.windows[i];
      const Index back = reversed(i) ? kWinogradTaps - 1 : 0;
      a.address += back * a.depth[window.depth];
      inside[i] = {back - window.start, std::min(window.size + back - window.start,
                                                 block.rows[window.row].end + kWinogradTaps - 1)};
    }
    const Index y_stride = a.rows[nest_.windows[0].row], x_stride = a.rows[nest_.windows[1].row];
    const Index size = shape_.transform->inputs;
    for_each_patch(block.rows, [&](Index patch, Index image, Index top, Index left) {
      const std::byte* lines[kMostPoints];
      const std::byte** line = lines;
      for (Index y = top; y < top + size; ++y) {
        const bool y_inside = inside[0].begin <= y && y < inside[0].end;
        for (Index x = left; x < left + size; ++x) {
          const Index address = a.address + image * a.rows[0] + y * y_stride + x * x_stride;
          *line++ = y_inside && inside[1].begin <= x && x < inside[1].end
                        ? reinterpret_cast<const std::byte*>(address)
                        : zeros_.data();
        }
      }
      shape_.transform->input(lines, inputs(box, workspace) + patch * shape_.input_pitch,
                              shape_.input_point_pitch, shape_.input_bytes);
    });
  }

  void multiply(const OutputBlock& block, Index box, const std::byte* filters,
                std::byte* workspace) const {
    const Index patches = for_each_patch(block.rows, [](Index, Index, Index, Index) {});
    const Index tiles = ceil_div(patches, tiling_.tile_rows),
                panels = ceil_div(block.columns.size(), tiling_.panel);
    const Index point_bytes = shape_.filter_box_bytes / shape_.points;
    const Segment all{.steps = steps(box)};
    TileCall call{.segments = &all, .segments_end = &all + 1};
    for (Index point = 0; point < shape_.points; ++point) {
      const Index b = address_of(filters) + point * point_bytes;
      call.streams[0] = stream_over({b + point_bytes, b + 2 * point_bytes},
                                    tiles * panels * (shape_.steps / kUnroll) * prefetches_);
      for (Index tile = 0; tile < tiles; ++tile) {
        const Index first = patches * tile / tiles, end = patches * (tile + 1) / tiles;
        call.at = {.a = address_of(inputs(box, workspace)) + point * shape_.input_point_pitch +
                        first * shape_.input_pitch,
                   .b = b,
                   .sums = address_of(point_sums_.in(workspace)) + point * shape_.sums_point_pitch +
                           first * shape_.sums_pitch,
                   .rows = address_of(rows_.data())};
        call.count = panels;
        kernels_[end - first](&call);
      }
    }
  }

  void transform_outputs(const OutputBlock& block, bool adds, std::byte* workspace) const {
    const std::size_t rank = nest_.rows.size();
    const Range ys = block.rows[rank - 2], xs = block.rows[rank - 1];
    const Index first_image = rank == 3 ? block.rows[0].begin : 0, size = shape_.transform->outputs;
    const Index pitch = sums_pitch(tiling_.column_block), spare_row = tiling_.rows.block_size();
    for_each_patch(block.rows, [&](Index patch, Index image, Index top, Index left) {
      std::byte* lines[kMostPoints];
      std::byte** line = lines;
      for (Index y = top; y < top + size; ++y) {
        for (Index x = left; x < left + size; ++x) {
          const Index row =
              ((image - first_image) * ys.size() + y - ys.begin) * xs.size() + x - xs.begin;
          *line++ = sums_.in(workspace) + (y < ys.end && x < xs.end ? row : spare_row) * pitch;
        }
      }
      shape_.transform->output(point_sums_.in(workspace) + patch * shape_.sums_pitch,
                               shape_.sums_point_pitch, lines,
                               round_up(block.columns.size(), kTransformLanes) * 4, adds);
    });
  }

  const Nest nest_;
  const WinogradShape shape_;
  const Tiling& tiling_;
  const int threads_;
  KernelLibrary library_;
  BufferLayout workspace_;
  Staging staging_;
  SeparateEpilogue separate_epilogue_;
  Slice<std::byte> inputs_, point_sums_, sums_;
  std::vector<std::byte> zeros_;
  Copier filter_copier_, point_copier_;  // Before and after the transform.
  int prefetches_ = 0;
  std::array<TileKernel, kMaxTileRows + 1> kernels_{};
  std::array<Row, kMaxTileRows> rows_{};
};

}  // namespace

std::unique_ptr<Plan> make_winograd_plan(const Nest& nest, const WinogradShape& shape,
                                         const Epilogue& epilogue, const Machine& machine) {
  return std::make_unique<WinogradPlan>(nest, shape, epilogue, machine);
}

}  // namespace assay::optimized
