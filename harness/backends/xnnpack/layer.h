// A problem as XNNPACK's two-dimensional convolution, channels last. A matrix product is a 1x1 one.
#pragma once

#include <array>
#include <limits>

#include "assay/plugin.hpp"

namespace assay::xnnpack {

using plugin::Index;
using Pair = std::array<Index, 2>;  // Height, then width.

struct Layer {
  Index batch = 1, groups = 1, ic = 0, oc = 0;  // The channels are those of one group.
  Pair input{1, 1}, kernel{1, 1}, stride{1, 1}, dilation{1, 1}, pad_begin{}, pad_end{};
  Index src_pitch = 0, dst_pitch = 0;  // From one position to the next.

  // Of the given weights, in XNNPACK's order: group, output channel, height, width, input channel.
  std::array<Index, 5> weight_strides{};

  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
};

// Declines what has no such form.
Layer read_layer(plugin::Problem& problem);

}  // namespace assay::xnnpack
