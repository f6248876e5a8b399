// What each kind of geometry provides, from the file that has its name: its keys, the checks on
// them, and its three main views.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "problems/ops/signature.h"
#include "problems/ops/text/field_table.h"

namespace assay {

FieldTable convolution_rows(Op op);
FieldTable inner_product_rows();
FieldTable gemm_rows();

// These throw ProblemError or std::overflow_error.
void validate_geometry(const Problem& problem, const Convolution& conv);
void validate_geometry(const Problem& problem, const InnerProduct& ip);
void validate_geometry(const Problem& problem, const Gemm& gemm);

ByRole<View> views_of(const Problem& problem, const Convolution& conv);
ByRole<View> views_of(const Problem& problem, const InnerProduct& ip);
ByRole<View> views_of(const Problem& problem, const Gemm& gemm);

// Room for kernels to pad a size, or widen its elements, without an overflow check of their own.
inline constexpr Index kHeadroom = 256;
inline constexpr std::size_t kMostSpatialAxes = 3;

template <class... Arguments>
void require(bool holds, std::string_view key, fmt::format_string<Arguments...> message,
             Arguments&&... arguments) {
  if (holds) return;
  throw ProblemError(std::string(key), fmt::format(message, std::forward<Arguments>(arguments)...));
}

inline void require_at_least(std::string_view key, Index value, Index minimum) {
  require(value >= minimum, key, "{} is {}; it must be at least {}", key, value, minimum);
}

// What convolutions and inner products, the layers, have in common.

Dims read_spatial_sizes(const GivenField& given);
Layout read_layout(const Field& field, const Value& value);  // Takes aliases such as nhwc.

// A dense view of `leading` axes, the last of them the channel, and then the spatial ones. In
// memory the spatial axes lie between those `before` and those `after`.
View channel_view(Dims leading, const Dims& spatial, const std::vector<std::size_t>& before,
                  const std::vector<std::size_t>& after);

template <class Layer>
FieldRow layout_row(Layout Layer::*member) {
  const bool of_weights = member == &Layer::wei_layout;
  FieldRow row = of_weights ? member_row(member, "wei_layout", "The memory order of the weights")
                            : member_row(member, "layout", "The memory order of src and dst");
  if (of_weights) std::erase(row.field.words, name(Layout::groups_first));
  row.read = [member](const GivenField& given, Problem& problem) {
    part_of<Layer>(problem).*member = read_layout(given.field, given.value);
  };
  return ignorable(row);
}

template <class Layer>
void validate_layer(const Layer& layer) {
  require_at_least("batch", layer.batch, 0);
  require_at_least("ic", layer.ic, 0);
  require_at_least("oc", layer.oc, 0);
  require(layer.wei_layout != Layout::groups_first, "wei_layout",
          "wei_layout must be channels_first or channels_last");
}

}  // namespace assay
