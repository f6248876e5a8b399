#include "optimized/lowering/convolution.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "optimized/lowering/phase.h"

namespace assay::optimized {
namespace {

constexpr std::size_t kImage = 0, kGroup = 1, kChannel = 2, kSpatial = 3;
constexpr std::size_t kWeightGroup = 0, kNarrowChannel = 1, kWideChannel = 2;

// Windows slide over the wide tensor, and the narrow one has a position for each window. Seen so,
// a deconvolution is a convolution with src and dst exchanged.
struct Sides {
  TensorAxes wide, narrow, weights;
  std::vector<ConvAxis> axes;
};

// Adds a window over `a`, whose two axes get their stride in `a` from it.
void add_window(Contraction& contraction, const Window& window, Axis row, Axis depth) {
  for (Axis* axis : {&row, &depth}) {
    axis->window = static_cast<int>(contraction.windows.size());
    axis->stride.a = axis->step * window.stride;
    contraction.axes.push_back(*axis);
  }
  contraction.windows.push_back(window);
  contraction.origin.a += window.start * window.stride;
}

Window wide_window(const Sides& sides, std::size_t i) {
  return {-sides.axes[i].pad_begin, sides.wide.shape[kSpatial + i],
          sides.wide.strides[kSpatial + i].a};
}

// The axes that are not spatial, for a result that is an activation.
Contraction channel_axes(const TensorAxes& from, const TensorAxes& weights, const TensorAxes& to,
                         std::size_t weights_from, std::size_t weights_to) {
  const std::vector<Offsets>&a = from.strides, &b = weights.strides, &out = to.strides;
  return {.axes = {{Role::batch, to.shape[kGroup], a[kGroup] + b[kWeightGroup] + out[kGroup]},
                   {Role::row, to.shape[kImage], a[kImage] + out[kImage]},
                   {Role::column, to.shape[kChannel], b[weights_to] + out[kChannel]},
                   {Role::depth, from.shape[kChannel], a[kChannel] + b[weights_from]}}};
}

Contraction towards_narrow(const Sides& sides) {
  Contraction contraction =
      channel_axes(sides.wide, sides.weights, sides.narrow, kWideChannel, kNarrowChannel);
  for (std::size_t i = 0; i < sides.axes.size(); ++i) {
    const ConvAxis& axis = sides.axes[i];
    add_window(contraction, wide_window(sides, i),
               {Role::row, sides.narrow.shape[kSpatial + i], sides.narrow.strides[kSpatial + i], 0,
                axis.stride},
               {Role::depth, axis.kernel, sides.weights.strides[kSpatial + i], 0, axis.dilation});
  }
  return contraction;
}

// Adds the positions of one run of phases along spatial axis `i`.
void add_run(Contraction& contraction, const Sides& sides, std::size_t i, const PhaseRun& run) {
  const std::size_t at = kSpatial + i;
  const Offsets &out = sides.wide.strides[at], &b = sides.weights.strides[at];
  const Index row_step = std::min(sides.axes[i].stride, sides.wide.shape[at]);
  contraction.origin = contraction.origin + b * run.first_tap + out * run.remainder;
  if (run.phases > 1) {
    contraction.axes.push_back(
        {Role::batch, run.phases, out * run.remainder_step + b * (run.taps > 0 ? 1 : 0)});
  }
  if (run.width > 1) contraction.axes.push_back({Role::row, run.width, out});
  add_window(contraction, {run.first_narrow, sides.narrow.shape[at], sides.narrow.strides[at].a},
             {Role::row, run.positions, out * row_step, 0, 1},
             {Role::depth, run.taps, b * (run.taps > 1 ? run.tap_step : 0), 0, -run.narrow_step});
}

std::vector<Contraction> towards_wide(const Sides& sides) {
  std::vector<Contraction> parts = {
      channel_axes(sides.narrow, sides.weights, sides.wide, kNarrowChannel, kWideChannel)};
  std::vector<Contraction> without_taps;
  for (std::size_t i = 0; i < sides.axes.size(); ++i) {
    const Index extent = sides.wide.shape[kSpatial + i];
    // An empty sum stays empty, so the later axes need not divide it.
    for (Contraction& part : without_taps)
      part.axes.push_back({Role::row, extent, sides.wide.strides[kSpatial + i]});
    const std::vector<PhaseRun> runs = phase_runs(sides.axes[i], extent);
    for (const Contraction& outer : std::exchange(parts, {})) {
      for (const PhaseRun& run : runs)
        add_run((run.taps > 0 ? parts : without_taps).emplace_back(outer), sides, i, run);
    }
  }
  parts.insert(parts.end(), without_taps.begin(), without_taps.end());
  return parts;
}

Contraction towards_weights(const Sides& sides) {
  const std::vector<Offsets>&a = sides.wide.strides, &b = sides.narrow.strides,
        &out = sides.weights.strides;
  Contraction contraction{
      .axes = {{Role::batch, sides.wide.shape[kGroup], a[kGroup] + b[kGroup] + out[kWeightGroup]},
               {Role::row, sides.wide.shape[kChannel], a[kChannel] + out[kWideChannel]},
               {Role::column, sides.narrow.shape[kChannel], b[kChannel] + out[kNarrowChannel]},
               {Role::depth, sides.wide.shape[kImage], a[kImage] + b[kImage]}}};
  for (std::size_t i = 0; i < sides.axes.size(); ++i) {
    const ConvAxis& axis = sides.axes[i];
    add_window(contraction, wide_window(sides, i),
               {Role::row, axis.kernel, out[kSpatial + i], 0, axis.dilation},
               {Role::depth, sides.narrow.shape[kSpatial + i], b[kSpatial + i], 0, axis.stride});
  }
  return contraction;
}

}  // namespace

std::vector<Contraction> lower_convolution(const Problem& problem, const Convolution& conv,
                                           const ByRole<TensorAxes>& tensors) {
  const bool src_is_wide = problem.op != Op::deconv;
  const Sides sides{src_is_wide ? tensors.src : tensors.dst,
                    src_is_wide ? tensors.dst : tensors.src, tensors.wei, conv.axes};
  if (problem.direction == Direction::bwd_weights) return {towards_weights(sides)};
  if ((problem.direction == Direction::fwd) == src_is_wide) return {towards_narrow(sides)};
  return towards_wide(sides);
}

}  // namespace assay::optimized
