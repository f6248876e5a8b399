#include "harness/running/speed_limit.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

constexpr double kMargin = 1.25;      // The peak is a measurement too.
constexpr double kTransformGain = 8;  // Winograd's F(6, 3) saves 5.1 times in two dimensions.
constexpr double kTileUnitGain = 8;   // AMX over the vector instructions for the same type.

// The share of the direct method's products that do not fall in the padding.
double real_share(const Problem& problem) {
  const auto* convolution = std::get_if<Convolution>(&problem.geometry);
  if (convolution == nullptr) return 1;
  double share = 1;
  for (const ConvAxis& axis : convolution->axes) {
    // Position p of one side meets p * stride - pad + tap * dilation of the other.
    Index positions = output_extent(problem.op, axis), other = axis.input;
    if (problem.op == Op::deconv) std::swap(positions, other);
    double real = 0;
    for (Index tap = 0; tap < axis.kernel; ++tap) {
      const auto first_reaching = [&](Index place) {
        const Index distance = place + axis.pad_begin - tap * axis.dilation;
        return std::min(ceil_div(std::max<Index>(distance, 0), axis.stride), positions);
      };
      real += static_cast<double>(first_reaching(other) - first_reaching(0));
    }
    share *= real / static_cast<double>(std::max<Index>(positions * axis.kernel, 1));
  }
  return share;
}

// A register holds more of a narrow type, and some CPUs have more units for it as well.
double type_gain(const Problem& problem, const std::string& isa) {
  const DataType multiplied = problem.compute ? problem.compute->src : problem.types.src;
  if (multiplied == DataType::f32) return 1;
  const double gain = size_of(multiplied) <= 1 ? 8 : 4;
  return isa.find("amx") != std::string::npos ? gain * kTileUnitGain : gain;
}

bool may_transform(const Problem& problem, const std::string& impl) {
  const std::string name = lower_case(impl);
  const auto names = [&name](const char* word) { return name.find(word) != std::string::npos; };
  return problem.math == Math::fast || names("wino") || names("fft") || names("strassen");
}

}  // namespace

void warn_past_peak(Record& record, const Problem& problem) {
  if (!record.timing || record.timing->peak_flops_per_s <= 0) return;
  const Timing& timing = *record.timing;
  const double speed = timing.flops / timing.median_s;
  const double gain =
      type_gain(problem, record.isa) * (may_transform(problem, record.impl) ? kTransformGain : 1);
  if (speed * real_share(problem) <= kMargin * gain * timing.peak_flops_per_s) return;
  record.notices.push_back(fmt::format(
      "{:.0f} GFLOP/s is {:.0f}% of this machine's measured peak, which neither the types nor the "
      "algorithm explain; the kernel may skip work, or use more threads or wider instructions than "
      "it was given",
      speed * 1e-9, 100 * speed / timing.peak_flops_per_s));
}

}  // namespace assay
