#include "harness/fitting/layers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay::fitting {
namespace {

constexpr double kLeastMultiplyAdds = 1e6, kMostMultiplyAddsInThread = 2e8;
constexpr Index kMostBytesInL2s = 64, kMostBytes = 96 << 20;  // Some overflow the last cache.

class Drawer {
 public:
  explicit Drawer(Random& random) : random_(random) {}

  std::string layer() {
    using Kind = std::string (Drawer::*)();
    const Kind kind =
        one_of<Kind>({&Drawer::dense, &Drawer::dense, &Drawer::dense, &Drawer::winograd,
                      &Drawer::grouped, &Drawer::matrices, &Drawer::matrices, &Drawer::nibbles});
    return "{" + (this->*kind)() + "}";
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // Uniform in its logarithm.
  Index between(double least, double most) {
    const double share = std::generate_canonical<double, 53>(random_);
    return std::llround(least * std::pow(most / least, share));
  }

  // Often a power of two, whose strides alias in the caches.
  Index channels(double most) {
    return one_of({true, false}) ? Index{1} << std::lround(std::log2(between(16, most)))
                                 : 8 * between(2, most / 8);
  }

  // As in a network, layers with more pairs of channels have smaller images.
  std::string image(Index pairs, Index kernel, Index stride) {
    const double positions =
        kMostMultiplyAddsInThread / static_cast<double>(pairs * kernel * kernel);
    const Index height = between(6, std::clamp(std::sqrt(positions), 7.0, 120.0));
    const Index wider = between(1, 6);
    const Index batch =
        between(1, std::clamp(positions / static_cast<double>(height * height), 1.0, 8.0));
    return fmt::format("batch: {}, input: [{}, {}], kernel: {}, stride: {}, pad: {}, layout: {}",
                       batch, height, height + wider, kernel, stride, kernel / 2,
                       random_() % 8 == 0 ? "nchw" : "channels_last");
  }

  std::string arithmetic() {
    return one_of({"dtype: f32", "bias: true, post_ops: [relu]", "dir: bwd_data",
                   "dir: bwd_weights", "dtype: bf16", "dtype: u8:s8:s32", kRequantised});
  }

  std::string dense() {
    const Index ic = random_() % 12 == 0 ? 3 : channels(2048), oc = channels(2048);
    const Index kernel = one_of({1, 1, 1, 1, 3, 3, 3, 5, 7}), stride = one_of({1, 1, 2});
    const char* const op = random_() % 12 == 0 ? "deconv" : "conv";
    const std::string sizes = image(ic * oc, kernel, stride);
    return fmt::format("op: {}, ic: {}, oc: {}, {}, {}", op, ic, oc, sizes, arithmetic());
  }

  std::string winograd() {
    const Index ic = channels(1024), oc = one_of({ic, channels(1024)});
    const std::string sizes = image(ic * oc, 3, 1);
    return fmt::format("op: conv, ic: {}, oc: {}, {}, {}", ic, oc, sizes,
                       one_of({"math: fast", kRequantised}));
  }

  std::string grouped() {
    const Index width = one_of({1, 1, 1, 4, 8, 16, 32}), all = round_up(channels(1024), width);
    const Index kernel = one_of({3, 3, 5}), stride = one_of({1, 1, 2});
    const std::string sizes = image(all * width, kernel, stride);
    return fmt::format("op: conv, groups: {}, ic: {}, oc: {}, {}, {}", all / width, all, all, sizes,
                       arithmetic());
  }

  std::string product(Index m, Index k) {
    return fmt::format("op: gemm, m: {}, k: {}, n: {}", m, k, 16 * (between(1, 512) | 1));
  }

  std::string matrices() {
    const Index m = between(1, 1024);
    const std::string sizes = product(m, channels(8192));
    const bool constant = one_of({true, true, false}), transposed = one_of({true, false});
    return fmt::format("{}, constant_weights: {}, trans_b: {}, dtype: {}", sizes, constant,
                       transposed, one_of({"f32", "f32", "bf16", "u8:s8:s32", "u8:s8:s32"}));
  }

  std::string nibbles() {
    const Index m = between(1, 64);
    const std::string sizes = product(m, 128 * between(2, 48));
    return fmt::format("{}, constant_weights: true, preset: {}", sizes,
                       one_of({"q4_0", "q4_0", "awq", "mxfp4_weights"}));
  }

  static constexpr const char* kRequantised =
      "dtype: u8:s8:u8, bias: true, post_ops: [relu], scales: {src: tensor, wei: channel}";

  Random& random_;
};

}  // namespace

Problem draw_layer(Random& random, const optimized::Machine& machine) {
  const auto most_bytes = std::min(kMostBytesInL2s * machine.l2_bytes, kMostBytes);
  for (;;) {
    Problem problem = parse_problem(std::string_view(Drawer(random).layer()));
    const Work size = work(problem);
    if (size.multiply_adds >= kLeastMultiplyAdds &&
        size.multiply_adds <= kMostMultiplyAddsInThread * machine.threads &&
        size.bytes <= static_cast<double>(most_bytes))
      return problem;
  }
}

}  // namespace assay::fitting
