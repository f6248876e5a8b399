// What a problem may use beyond plain dense operators. A backend, exporter or lowering lists those
// that it implements, and declines the rest, so that it cannot ignore a key by mistake.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/ops/problem.h"

namespace assay {

enum class Extension {
  four_bit_types,        // s4, u4 or f4_e2m1 inputs.
  weight_only,           // A float src with integer weights.
  typed_side_tensors,    // A scale or operand that is not f32, or a zero point that is not s32.
  blocked_side_tensors,  // Block sizes, or `channel` on src or dst.
  row_groups,
  more_post_ops,  // PostOpTraits::is_extension, or a sum with a zero point.
  pre_ops,
  accumulated_gradient,  // `sum` in bwd_weights.
  strides,               // Convolution::strides or dst_layout.
  changing_quantisation  // constant_quantisation is false.
};

using Extensions = std::vector<Extension>;

Extensions all_extensions();
Extensions extensions_of(const Problem& problem);
std::string_view name(Extension extension);  // In words, such as "4-bit types".

// "no support for ...", where the problem uses an extension that is not among those implemented.
std::optional<std::string> unimplemented_extension(const Problem& problem,
                                                   const Extensions& implemented = {});

}  // namespace assay
