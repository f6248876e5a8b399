// Laws that the definitions obey. Small integers make every equality exact.
#include "reference/bounds/evaluator.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <utility>

namespace assay::reference {
namespace {

using Tensor = std::vector<double>;  // In logical order.

// Lays the named tensors out as the problem has them, and evaluates one output.
Tensor evaluate(const Problem& problem, const std::map<std::string, Tensor>& inputs,
                std::size_t output = kResult) {
  validate(problem);
  std::deque<std::vector<std::uint32_t>> memory;
  std::deque<MemoryElements> elements;
  std::vector<const Elements*> tensors;
  for (const TensorSpec& spec : signature(problem)) {
    void* const data = memory.emplace_back(span(spec.view)).data();
    if (spec.access != Access::write) {
      for_each_element(spec.view, [&](Index position, Index offset) {
        store(spec.type, data, offset, inputs.at(spec.name).at(position));
      });
    }
    tensors.push_back(&elements.emplace_back(spec.type, data));
  }
  Tensor values;
  for (const Expected& expected : Reference(problem, tensors, {}).evaluate(output)) {
    EXPECT_TRUE(expected.allowed.admits(expected.value));
    values.push_back(expected.value);
  }
  return values;
}

Index between(Index low, Index high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
}

Tensor small_integers(const View& view) {
  std::minstd_rand random(between(1, 1 << 20));
  Tensor tensor(element_count(view));
  for (double& value : tensor) value = static_cast<double>(random() % 9) - 4;
  return tensor;
}

double dot(const Tensor& a, const Tensor& b) {
  RC_ASSERT(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Problem any_convolution(Op op) {
  Convolution conv{.batch = between(1, 2), .groups = between(1, 2)};
  conv.ic = conv.groups * between(1, 3);
  conv.oc = conv.groups * between(1, 3);
  conv.layout = static_cast<Layout>(between(0, 2));
  conv.wei_layout = static_cast<Layout>(between(0, 1));
  for (Index rank = between(1, 3); std::ssize(conv.axes) < rank;) {
    const ConvAxis axis{between(1, 5),
                        between(1, 3),
                        between(1, 3),
                        between(1, 2),
                        between(0, 3),
                        between(0, 3),
                        op == Op::deconv ? between(0, 1) : 0};
    if (output_extent(op, axis) >= 1) conv.axes.push_back(axis);
  }
  return {.op = op, .geometry = conv};
}

Problem any_layer() {
  const Index kind = between(0, 2);
  if (kind < 2) return any_convolution(kind == 0 ? Op::conv : Op::deconv);
  InnerProduct ip{.batch = between(1, 3), .ic = between(1, 4), .oc = between(1, 4)};
  ip.input.assign(between(0, 2), between(1, 3));
  ip.layout = static_cast<Layout>(between(0, 1));
  return {.op = Op::ip, .geometry = ip};
}

Problem in_direction(Problem problem, Direction direction) {
  problem.direction = direction;
  problem.constant_weights = false;
  return problem;
}

TEST(Reference, GradientsAreAdjointsOfForward) {
  EXPECT_TRUE(rc::check([] {
    const Problem forward = any_layer();
    const ByRole<View> views = main_views(forward);
    const Tensor x = small_integers(views.src), w = small_integers(views.wei);
    const Tensor dy = small_integers(views.dst);
    const std::map<std::string, Tensor> all = {{"src", x}, {"wei", w}, {"diff_dst", dy}};

    const double expected = dot(evaluate(forward, all), dy);
    RC_ASSERT(dot(evaluate(in_direction(forward, Direction::bwd_data), all), x) == expected);
    RC_ASSERT(dot(evaluate(in_direction(forward, Direction::bwd_weights), all), w) == expected);
  }));
}

TEST(Reference, TheBiasGradientIsTheAdjointOfAddingABias) {
  EXPECT_TRUE(rc::check([] {
    Problem forward = any_layer();
    forward.bias = DataType::f32;
    const ByRole<View> views = main_views(forward);
    const Tensor bias = small_integers(dense_view({channel_count(forward)}));
    const Tensor dy = small_integers(views.dst);
    const std::map<std::string, Tensor> all = {{"src", Tensor(element_count(views.src))},
                                               {"wei", small_integers(views.wei)},
                                               {"bias", bias},
                                               {"diff_dst", dy}};
    const Tensor gradient =
        evaluate(in_direction(forward, Direction::bwd_weights), all, kResult + 1);
    RC_ASSERT(dot(gradient, bias) == dot(evaluate(forward, all), dy));
  }));
}

TEST(Reference, DeconvolutionIsTheTransposeOfConvolution) {
  EXPECT_TRUE(rc::check([] {
    const Problem conv = any_convolution(Op::conv);
    Convolution swapped = std::get<Convolution>(conv.geometry);
    std::swap(swapped.ic, swapped.oc);
    for (ConvAxis& axis : swapped.axes) {
      const Index wanted = std::exchange(axis.input, output_extent(Op::conv, axis));
      axis.output_padding = wanted - output_extent(Op::deconv, axis);
    }
    const ByRole<View> views = main_views(conv);
    const Tensor x = small_integers(views.src), w = small_integers(views.wei);
    const Tensor y = small_integers(views.dst);
    RC_ASSERT(dot(evaluate(conv, {{"src", x}, {"wei", w}}), y) ==
              dot(evaluate({.op = Op::deconv, .geometry = swapped}, {{"src", y}, {"wei", w}}), x));
  }));
}

TEST(Reference, LayoutChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    const Problem problem =
        in_direction(any_convolution(between(0, 1) == 0 ? Op::conv : Op::deconv),
                     static_cast<Direction>(between(0, 2)));
    Problem plain = problem;
    auto& conv = std::get<Convolution>(plain.geometry);
    conv.layout = conv.wei_layout = Layout::channels_first;
    const ByRole<View> views = main_views(problem);
    const std::map<std::string, Tensor> all = {{"src", small_integers(views.src)},
                                               {"wei", small_integers(views.wei)},
                                               {"diff_dst", small_integers(views.dst)}};
    RC_ASSERT(evaluate(problem, all) == evaluate(plain, all));
  }));
}

Problem line_convolution(const ConvAxis& axis, Op op = Op::conv) {
  return {.op = op, .geometry = Convolution{.ic = 1, .oc = 1, .axes = {axis}}};
}

TEST(Reference, ConvolvesAsWorkedByHand) {
  const ConvAxis axis{.input = 5, .kernel = 2, .stride = 2, .dilation = 3, .pad_begin = 1};
  EXPECT_EQ(evaluate(line_convolution(axis), {{"src", {1, 2, 3, 4, 5}}, {"wei", {10, 100}}}),
            (Tensor{300, 520}));
}

TEST(Reference, SumsABatchIntoOneMatrixAndAppliesTheRestOnce) {
  const Gemm gemm{.batch = 2,
                  .m = 1,
                  .n = 2,
                  .k = 1,
                  .ldb = 2,
                  .ldc = 2,
                  .stride_b = 0,
                  .stride_c = 0,
                  .alpha = 2,
                  .beta = 0.5};
  const Problem problem{.op = Op::gemm, .geometry = gemm, .bias = DataType::f32};
  EXPECT_EQ(
      evaluate(problem, {{"src", {1, 2}}, {"wei", {10, 20}}, {"bias", {1, 2}}, {"dst", {8, 4}}}),
      (Tensor{65, 124}));
}

TEST(Reference, PaddingIsRealZeroAndRequantisationRoundsTiesToEven) {
  Problem problem = line_convolution({.input = 2, .kernel = 1, .pad_begin = 1}, Op::qlinearconv);
  const Quantity drawn{Quantity::Kind::tensor};
  problem.types = {DataType::u8, DataType::s8, DataType::u8};
  problem.scales = problem.zero_points = {drawn, drawn, drawn};
  EXPECT_EQ(evaluate(problem, {{"src", {101, 103}},
                               {"wei", {3}},
                               {"src_scale", {1}},
                               {"wei_scale", {1}},
                               {"dst_scale", {2}},
                               {"src_zero_point", {100}},
                               {"wei_zero_point", {2}},
                               {"dst_zero_point", {7}}}),
            (Tensor{7, 7, 9}));
}

TEST(Reference, IntegerSumsWrapPastS32) {
  constexpr Index kDepth = 40000;
  Problem problem{.op = Op::ip, .geometry = InnerProduct{.ic = kDepth, .oc = 1}};
  problem.types = {DataType::u8, DataType::u8, DataType::s32};
  EXPECT_EQ(evaluate(problem, {{"src", Tensor(kDepth, 255)}, {"wei", Tensor(kDepth, 255)}}),
            Tensor{255.0 * 255 * kDepth - 0x1p32});
}

}  // namespace
}  // namespace assay::reference
