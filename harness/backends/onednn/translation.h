// A problem in oneDNN's terms: the primitive that computes it, and what each argument is.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <oneapi/dnnl/dnnl.hpp>

#include "assay/plugin.hpp"

namespace assay::onednn {

struct Argument {
  int id = 0;                            // DNNL_ARG_...
  dnnl::memory::desc layout;             // As the harness holds it; the primitive may want another.
  std::optional<plugin::Tensor> tensor;  // Absent for a single value that is fixed in the plan:
  float value = 0;                       // this one.
};

struct Translation {
  dnnl::primitive_desc primitive;
  std::vector<Argument> arguments;
};

// One of oneDNN's ways to run a problem. As a schedule it reads "conv1x1 brgconv_1x1:avx2".
struct Way {
  static constexpr std::string_view kOwnPrimitive = "own", kConvolution = "conv1x1";

  bool as_convolution = false;                  // For a matrix product with constant weights.
  std::string implementation;                   // "" is oneDNN's first choice.
  std::vector<std::string>* offered = nullptr;  // Gets the names of all, in place of a choice.
};

// Declines what oneDNN cannot express, and throws dnnl::error for what it does not implement.
Translation translate(plugin::Problem& problem, const dnnl::engine& engine, const Way& way);

// What the attributes need to know of an operator.
struct ResultShape {
  int id = DNNL_ARG_DST;
  dnnl::memory::desc result;
  std::size_t channel_axis = 1;  // In the result.
  int weight_channel_mask = 1;   // The axes of the weights that make up a channel.
  bool is_matmul = false;

  // A side tensor's sizes along oneDNN's axes, from those along the problem's.
  std::function<plugin::Dims(plugin::Dims)> sizes_of;
  // Of a dense tensor of those sizes that lies in the result's order.
  std::function<dnnl::memory::desc(const plugin::Dims&, AssayType)> layout_of;
};

// Of a bias or a post-op's operand. Declines blocks, which oneDNN's do not have.
dnnl::memory::desc operand_layout(plugin::Problem& problem, const plugin::Tensor& operand,
                                  const ResultShape& shape);

// Scales, zero points, alpha, beta, post-ops and modes. Appends the arguments that they need.
dnnl::primitive_attr read_attributes(plugin::Problem& problem, const ResultShape& shape,
                                     std::vector<Argument>& arguments);

dnnl::memory::data_type data_type(AssayType type);

// Dense, with the last axis innermost.
dnnl::memory::desc row_major(const plugin::Dims& shape, AssayType type);

}  // namespace assay::onednn
