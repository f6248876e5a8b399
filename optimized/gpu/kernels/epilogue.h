// Takes a quad of finished sums through the epilogue's operations, and stores it.
#pragma once

#include <cmath>

#include "optimized/gpu/kernels/formats.h"
#include "optimized/gpu/kernels/indexing.h"
#include "optimized/gpu/kernels/quads.h"

namespace assay::optimized::gpu {

// `count` outputs, each `stride` from the last.
struct Outputs {
  Position first, stride;
  int count;
};

ASSAY_DEVICE Index offset_for(Addressing addressing, const Position& position) {
  if (addressing == Addressing::scalar) return 0;
  if (addressing == Addressing::channel) return position.channel;
  return addressing == Addressing::full ? position.full : position.out;
}

template <class Gpu>
ASSAY_DEVICE Words read_argument(Gpu& gpu, const Job& job, const Argument& argument,
                                 const Outputs& outputs) {
  const std::byte* const data = buffer_in(gpu, job, argument.place.slot) + argument.place.offset;
  return read_quad(gpu, data, argument.format.bytes, offset_for(argument.addressing, outputs.first),
                   offset_for(argument.addressing, outputs.stride), first_elements(outputs.count));
}

// The zero point of a factor, for each of the outputs.
template <class Gpu>
ASSAY_DEVICE Words read_zero_points(Gpu& gpu, const Job& job, const Source& source,
                                    const Outputs& outputs) {
  if (source.zero_point_slot == kNoSlot) return {};
  const Index used = source.zero_point_by_channel ? 1 : 0;
  return read_quad(gpu, job.buffers[source.zero_point_slot], 4, used * outputs.first.channel,
                   used * outputs.stride.channel, first_elements(outputs.count));
}

ASSAY_DEVICE float soft_relu(float x) { return fmaxf(x, 0) + log1pf(expf(-fabsf(x))); }

// Steps that share a long function share its one call, since each is inlined.
ASSAY_DEVICE float apply_curve(PostOpKind kind, float x, float a, float b) {
  switch (kind) {
    case PostOpKind::sigmoid:
    case PostOpKind::swish:
    case PostOpKind::scaled_swish:
    case PostOpKind::exp: {
      const float e = expf(x * (kind == PostOpKind::exp            ? 1
                                : kind == PostOpKind::scaled_swish ? -a
                                                                   : -1));
      return kind == PostOpKind::exp ? e : (kind == PostOpKind::sigmoid ? 1 : x) / (1 + e);
    }
    case PostOpKind::hardsigmoid:
    case PostOpKind::scaled_hardswish: {
      const float line = a * x + b;
      return (kind == PostOpKind::hardsigmoid ? 1 : x) * (line < 0 ? 0 : line > 1 ? 1 : line);
    }
    case PostOpKind::log:
      return logf(x);
    case PostOpKind::sqrt:
      return sqrtf(x);
    case PostOpKind::pow:
      return a * powf(x, b);
    case PostOpKind::hardswish:
      return x * (fminf(fmaxf(x + 3, 0), 6) / 6);
    case PostOpKind::gelu_erf:
      return x * (0.5F + 0.5F * erff(x * 0.70710678F));
    case PostOpKind::elu:
      return x > 0 ? x : a * expm1f(x);
    default:
      break;
  }
  const bool gelu = kind == PostOpKind::gelu_tanh, mish = kind == PostOpKind::mish;
  float inner = gelu ? 0.79788456F * (x + 0.044715F * x * x * x) : x;
  if (mish || kind == PostOpKind::soft_relu) inner = soft_relu(mish ? x : a * x);
  if (kind == PostOpKind::soft_relu) return inner / a;
  const float t = tanhf(inner);
  return gelu ? x * (0.5F + 0.5F * t) : mish ? x * t : t;
}

// Bits 0 to 3 say whether it holds where x is less, equal, greater, or either is NaN.
ASSAY_DEVICE Word outcomes_of(PostOpKind comparison) {
  if (comparison == PostOpKind::ge) return 0b0110;
  if (comparison == PostOpKind::gt) return 0b0100;
  if (comparison == PostOpKind::le) return 0b0011;
  if (comparison == PostOpKind::lt) return 0b0001;
  return comparison == PostOpKind::eq ? 0b0010 : 0b1101;
}

template <class Function>
ASSAY_DEVICE void apply_each(Words& x, const Words& y, Function function) {
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i) {
    x.at[i] = bits_as<Word>(function(bits_as<float>(x.at[i]), bits_as<float>(y.at[i])));
  }
}

ASSAY_DEVICE void apply(PostOpKind kind, float a, float b, Words& values, const Words& second) {
  switch (kind) {
    case PostOpKind::relu:
      return apply_each(values, second, [](float x, float) { return fmaxf(x, 0); });
    case PostOpKind::abs:
      return apply_each(values, second, [](float x, float) { return fabsf(x); });
    case PostOpKind::leaky_relu:
      return apply_each(values, second, [=](float x, float) { return x > 0 ? x : a * x; });
    case PostOpKind::clip:
      return apply_each(values, second, [=](float x, float) { return fminf(fmaxf(x, a), b); });
    case PostOpKind::linear:
      return apply_each(values, second, [=](float x, float) { return a * x + b; });
    case PostOpKind::sum:
      return apply_each(values, second, [=](float x, float y) { return x + a * (y - b); });
    case PostOpKind::add:
      return apply_each(values, second, [](float x, float y) { return x + y; });
    case PostOpKind::sub:
      return apply_each(values, second, [](float x, float y) { return x - y; });
    case PostOpKind::mul:
      return apply_each(values, second, [](float x, float y) { return x * y; });
    case PostOpKind::max:
      return apply_each(values, second, [](float x, float y) { return fmaxf(x, y); });
    case PostOpKind::min:
      return apply_each(values, second, [](float x, float y) { return fminf(x, y); });
    case PostOpKind::square:
      return apply_each(values, second, [](float x, float) { return x * x; });
    case PostOpKind::round:
      return apply_each(values, second, [](float x, float) { return rintf(x); });
    case PostOpKind::div:
      return apply_each(values, second, [](float x, float y) { return x / y; });
    case PostOpKind::prelu:
      return apply_each(values, second, [](float x, float y) { return x > 0 ? x : x * y; });
    case PostOpKind::ge:
    case PostOpKind::gt:
    case PostOpKind::le:
    case PostOpKind::lt:
    case PostOpKind::eq:
    case PostOpKind::ne:
      return apply_each(values, second, [outcomes = outcomes_of(kind)](float x, float y) {
        return static_cast<float>(outcomes >> (x < y ? 0 : x == y ? 1 : x > y ? 2 : 3) & 1);
      });
    default:
      // The values rotate, which keeps one copy of this long code and needs no indexed register.
      ASSAY_ROLLED
      for (int i = 0; i < kQuad; ++i) {
        const auto curve = static_cast<PostOpKind>(opaque(static_cast<int>(kind)));
        const float y = apply_curve(curve, bits_as<float>(values.at[0]), opaque(a), opaque(b));
        values = {{values.at[1], values.at[2], values.at[3], bits_as<Word>(y)}};
      }
  }
}

template <class Gpu>
ASSAY_DEVICE Words second_values(Gpu& gpu, const Job& job, const Operation& operation,
                                 const Outputs& outputs) {
  const Word factor = bits_as<Word>(operation.factor);
  Words second{{factor, factor, factor, factor}};
  ASSAY_ROLLED
  for (int i = 0; i < operation.argument_count; ++i) {
    Words next = read_argument(gpu, job, operation.arguments[i], outputs);
    decode(operation.arguments[i].format, next);
    if (operation.divides && i + 1 == operation.argument_count) {
      apply_each(second, next, [](float x, float y) { return x / y; });
    } else {
      apply_each(second, next, [](float x, float y) { return x * y; });
    }
  }
  return second;
}

template <class Gpu>
ASSAY_DEVICE void operate(Gpu& gpu, const Job& job, const Operation& operation,
                          const Outputs& outputs, Words& values) {
  const Words second = second_values(gpu, job, operation, outputs);
  apply(operation.kind, operation.a, operation.b, values, second);
  if (operation.round_after) apply_each(values, second, [](float x, float) { return rintf(x); });
}

// `sums` holds the bits of f32 or of s32 values.
template <class Gpu>
ASSAY_DEVICE_LARGE void finish_quad(Gpu& gpu, const Job& job, const Outputs& outputs, Words sums) {
  const OutputSpec& output = job.output;
  std::byte* const first = address_of(job, output.out) + outputs.first.out * output.format.bytes;
  if (output.atomic) {
    ASSAY_UNROLLED
    for (int i = 0; i < kQuad; ++i) {
      if (i >= outputs.count) continue;
      std::byte* const address = first + i * outputs.stride.out * 4;
      if (output.integer_sum) {
        gpu.add_atomically(address, sums.at[i]);
      } else {
        gpu.add_atomically(address, bits_as<float>(sums.at[i]));
      }
    }
    return;
  }
  if (output.integer_sum) {
    const Words bias = output.integer_bias.place.slot == kNoSlot
                           ? Words{}
                           : read_argument(gpu, job, output.integer_bias, outputs);
    ASSAY_UNROLLED
    for (int i = 0; i < kQuad; ++i) {
      const auto sum = static_cast<std::int32_t>(sums.at[i] + bias.at[i]);
      sums.at[i] = output.keeps_integer ? sum : bits_as<Word>(static_cast<float>(sum));
    }
  }
  const Operation* operations = table_at<Operation>(job, output.operations);
  ASSAY_ROLLED
  for (int i = 0; i < output.operation_count; ++i) operate(gpu, job, operations[i], outputs, sums);
  if (!output.keeps_integer) {
    encode(opaque(job).output.format, sums, output.stochastic, static_cast<Word>(outputs.first.out),
           static_cast<Word>(outputs.stride.out));
  }
  write_quad(gpu, first, output.format.bytes, outputs.stride.out, outputs.count, sums);
}

}  // namespace assay::optimized::gpu
