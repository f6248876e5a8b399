#include "optimized/gpu/algorithms/plain.h"

#include <algorithm>
#include <limits>

#include "optimized/gpu/algorithms/encoding.h"

namespace assay::optimized::gpu {
namespace {

// Whether any of the step's second values is addressed so.
bool reads(const Step& step, Addressing addressing) {
  return (step.divisor && step.divisor->addressing == addressing) ||
         std::any_of(step.operands.begin(), step.operands.end(),
                     [&](const Operand& operand) { return operand.addressing == addressing; });
}

bool is_by_channel(const Step& step, PostOpKind kind) {
  return step.post_op.kind == kind && !reads(step, Addressing::full) &&
         !reads(step, Addressing::out);
}

bool is_addend(const Step& step, DataType type) {
  const PostOp& post_op = step.post_op;
  const bool adds = post_op.kind == PostOpKind::sum
                        ? post_op.sum_zero_point == 0
                        : post_op.kind == PostOpKind::add && reads(step, Addressing::full);
  return adds && step.operands.size() == 1 && step.operands[0].type == type && !step.divisor &&
         step.factor == 1;
}

}  // namespace

std::optional<PlainEpilogue> plain_epilogue_of(const Product& product, const Job& job) {
  const Epilogue& epilogue = product.epilogue;
  const std::vector<Step>& steps = epilogue.steps;
  const DataType type = epilogue.keeps_integer() ? DataType::f32 : epilogue.out.type;
  if ((type != DataType::f32 && type != DataType::bf16 && type != DataType::f16) ||
      job.output.stochastic || job.output.atomic || epilogue.integer_bias || has_zero_points(job) ||
      std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.round_after; })) {
    return std::nullopt;
  }

  PlainEpilogue plain{type, !steps.empty() || (epilogue.integer_sum && !epilogue.keeps_integer())};
  const auto count = static_cast<int>(steps.size());
  int next = 0;
  if (next < count && is_by_channel(steps[next], PostOpKind::mul)) plain.scale = next++;
  if (next < count && is_by_channel(steps[next], PostOpKind::add)) plain.bias = next++;
  if (next < count && is_addend(steps[next], type)) {
    const Step& step = steps[next++];
    plain.addend = argument_of(product, step.operands[0]).place;
    if (step.post_op.kind == PostOpKind::sum) plain.addend_factor = step.post_op.a;
  }
  if (next < count && steps[next].post_op.kind == PostOpKind::relu) {
    plain.clips = true;
    plain.highest = std::numeric_limits<float>::infinity();
  } else if (next < count && steps[next].post_op.kind == PostOpKind::clip) {
    plain.clips = true;
    plain.lowest = steps[next].post_op.a;
    plain.highest = steps[next].post_op.b;
  }
  if (next + (plain.clips ? 1 : 0) < count || plain.addend.slot >= kInlineSlots)
    return std::nullopt;
  return plain;
}

bool is_laid_out_plainly(const Part& part, const Nest& nest, const Product& product,
                         const PlainEpilogue& plain) {
  const std::vector<Step>& steps = product.epilogue.steps;
  const auto any_step_reads = [&](Addressing addressing) {
    return std::any_of(steps.begin(), steps.end(),
                       [&](const Step& step) { return reads(step, addressing); });
  };
  const bool by_channel = any_step_reads(Addressing::channel);
  const bool full = any_step_reads(Addressing::full);
  const Index elements = kChunkBytes / size_of(plain.type);
  const MultiIndex& inner = part.quads_down ? part.row : part.column;
  if (inner.axes[0].stride.out != 1 || inner.inner_extent % elements != 0 ||
      nest.origin.out % elements != 0 || product.split_stride % elements != 0 ||
      (full && nest.origin.full != nest.origin.out)) {
    return false;
  }
  int breaking_chunks = 0;
  for (const Axis& axis : nest.axes) {
    if (axis.role == Role::depth || axis.extent == 1) continue;
    const bool outer = axis.role == (part.quads_down ? Role::column : Role::row);
    if (by_channel && outer && axis.stride.channel != 0) return false;
    if (full && axis.stride.full != axis.stride.out) return false;
    breaking_chunks += axis.stride.out % elements != 0 ? 1 : 0;
  }
  return breaking_chunks == 1;
}

}  // namespace assay::optimized::gpu
