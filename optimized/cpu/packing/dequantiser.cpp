#include "optimized/cpu/packing/dequantiser.h"

#include <algorithm>
#include <array>
#include <optional>

#include "optimized/cpu/packing/gather.h"

namespace assay::optimized {
namespace {

constexpr Index kPatchLines = 32, kShortestRun = 16;

using Patch = std::array<std::byte, kPatchLines * kGatheredPitch>;

// Whether the operand's value lasts for long enough along this stride to cut the piece for it.
bool changes_in_runs(const BlockedAxis& axis, Index stride) {
  return axis.block >= kShortestRun && axis.coordinate(stride) == 1;
}

bool changes_each_time(const Operand& operand, Index stride) {
  const BlockedAxis* const axis = operand.axis_moved_by(stride);
  return axis != nullptr && !changes_in_runs(*axis, stride);
}

}  // namespace

Dequantiser::Dequantiser(KernelLibrary& library, const Factor& factor, FactorOffsets lane,
                         FactorOffsets line)
    : tensor_(*factor.tensor),
      how_(*factor.dequantisation),
      lane_(lane),
      line_(line),
      vector_lanes_(library.lanes()) {
  const auto side =
      [&](const std::optional<Operand>& operand) -> std::optional<DequantiseSpec::Side> {
    if (!operand) return std::nullopt;
    return DequantiseSpec::Side{gathered_type(operand->type),
                                changes_each_time(*operand, lane.sides),
                                changes_each_time(*operand, line.sides)};
  };
  spec_ = {how_.stored, is_float(factor.type), side(how_.zero_point), side(how_.scale),
           how_.pre_ops};
  kernel_ = library.kernel(spec_);
}

Index Dequantiser::run_length(Index sides, Index stride, Index most) const {
  for (const std::optional<Operand>* operand : {&how_.zero_point, &how_.scale}) {
    const BlockedAxis* const axis = *operand ? (*operand)->axis_moved_by(stride) : nullptr;
    if (axis != nullptr && changes_in_runs(*axis, stride))
      most = std::min(most, axis->block - axis->coordinate(sides) % axis->block);
  }
  return most;
}

// Patches go from left to right, so each overwrites the last one's overhang.
void Dequantiser::run(void* const* tensors, FactorOffsets first, Index lanes, Index lines,
                      std::byte* target, Index target_pitch) const {
  for (Index line = 0, height = 0; line < lines; line += height) {
    FactorOffsets at{first.element + line * line_.element, first.sides + line * line_.sides};
    height = run_length(at.sides, line_.sides, std::min(kPatchLines, lines - line));
    for (Index lane = 0, width = 0; lane < lanes; lane += width) {
      width = run_length(at.sides, lane_.sides, std::min(kGatheredLanes, lanes - lane));
      run_patch(tensors, at, width,
                {.target = target + line * target_pitch + lane * 4,
                 .target_pitch = target_pitch,
                 .lines = height,
                 .vectors = ceil_div(width, vector_lanes_)});
      at = {at.element + width * lane_.element, at.sides + width * lane_.sides};
    }
  }
}

// Lanes past the last hold whatever the stack did, and are never used.
void Dequantiser::run_patch(void* const* tensors, FactorOffsets first, Index lanes,
                            DequantiseCall call) const {
  alignas(64) Patch elements, zero_points, scales;
  const auto gather_side = [&](const Operand& operand, const DequantiseSpec::Side& side,
                               Patch& values) {
    if (!side.by_lane) {
      gather(operand, tensors, first.sides, line_.sides, side.by_line ? call.lines : 1,
             values.data());
    }
    for (Index line = 0; side.by_lane && line < (side.by_line ? call.lines : 1); ++line)
      gather(operand, tensors, first.sides + line * line_.sides, lane_.sides, lanes,
             &values[line * kGatheredPitch]);
    return values.data();
  };
  if (how_.zero_point)
    call.zero_points = gather_side(*how_.zero_point, *spec_.zero_point, zero_points);
  if (how_.scale) call.scales = gather_side(*how_.scale, *spec_.scale, scales);

  const auto* const data = static_cast<const std::byte*>(tensors[tensor_]);
  const Index bits = bits_of(how_.stored);
  const bool whole_bytes =
      first.element * bits % 8 == 0 && (call.lines == 1 || line_.element * bits % 8 == 0);
  if (lane_.element == 1 && lanes % vector_lanes_ == 0 && whole_bytes) {
    call.source = data + first.element * bits / 8;
    call.source_pitch = line_.element * bits / 8;
  } else {
    call.source = elements.data();
    call.source_pitch = kGatheredPitch;
    for (Index line = 0; line < call.lines; ++line) {
      copy_elements(how_.stored, data, first.element + line * line_.element, lane_.element, lanes,
                    &elements[line * kGatheredPitch]);
    }
  }
  kernel_(&call);
}

}  // namespace assay::optimized
