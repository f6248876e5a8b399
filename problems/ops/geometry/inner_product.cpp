// The geometry of ip, and what it shares with convolutions.
#include "problems/ops/geometry/geometry.h"

namespace assay {

FieldTable inner_product_rows() {
  const FieldRow input = {
      {"input", FieldKind::axes, "Up to three spatial sizes, summed over", 1},
      [](const GivenField& given, Problem& problem) {
        part_of<InnerProduct>(problem).input = read_spatial_sizes(given);
      },
      [](const Problem& problem, bool brief) {
        const Dims& sizes = part_of<InnerProduct>(problem).input;
        return brief && sizes.empty() ? std::nullopt : std::optional(Value::of_integers(sizes));
      }};
  return {ignorable(member_row(&InnerProduct::batch, "batch", "Rows")),
          ignorable(member_row(&InnerProduct::ic, "ic", "Input channels", 0, true)),
          ignorable(member_row(&InnerProduct::oc, "oc", "Output channels", 0, true)),
          ignorable(input),
          layout_row(&InnerProduct::layout),
          layout_row(&InnerProduct::wei_layout)};
}

void validate_geometry(const Problem& problem, const InnerProduct& ip) {
  require(problem.op == Op::ip, "op", "op does not match the geometry");
  validate_layer(ip);
  require(ip.input.size() <= kMostSpatialAxes, "input", "input must be at most three sizes");
  for (const Index size : ip.input) require_at_least("input", size, 1);
}

ByRole<View> views_of(const Problem& /*problem*/, const InnerProduct& ip) {
  const auto rows = [&](Index count, Layout layout) {
    return layout == Layout::channels_first ? channel_view({count, ip.ic}, ip.input, {0, 1}, {})
                                            : channel_view({count, ip.ic}, ip.input, {0}, {1});
  };
  return {rows(ip.batch, ip.layout), rows(ip.oc, ip.wei_layout), dense_view({ip.batch, ip.oc})};
}

Dims read_spatial_sizes(const GivenField& given) {
  Dims sizes = read_sizes(given.field.key, given.value, given.field.minimum);
  if (sizes.size() > kMostSpatialAxes) reject(given.field.key, given.value, "at most three sizes");
  return sizes;
}

Layout read_layout(const Field& field, const Value& value) {
  static const std::pair<std::string_view, Layout> kAliases[] = {
      {" nwc nlc nhwc ndhwc nxc nhwgc owi ohwi odhwi oxi ", Layout::channels_last},
      {" ncw ncl nchw ncdhw ncx ngchw oiw oihw oidhw oix ", Layout::channels_first},
      {" gnwc gnhwc gndhwc ", Layout::groups_first}};
  const std::string word = " " + lower_case(value.text) + " ";
  for (const auto& [aliases, layout] : kAliases) {
    if (value.text.find(' ') != std::string::npos) break;
    if (aliases.find(word) != std::string_view::npos) return layout;
  }
  read_word(field.key, value, field.words);
  return words::read<Layout>(field.key, value);
}

View channel_view(Dims leading, const Dims& spatial, const std::vector<std::size_t>& before,
                  const std::vector<std::size_t>& after) {
  std::vector<std::size_t> order = before;
  for (const Index size : spatial) {
    order.push_back(leading.size());
    leading.push_back(size);
  }
  order.insert(order.end(), after.begin(), after.end());
  return dense_view(leading, order);
}

}  // namespace assay
