#include "harness/checking/judging/suspects.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "harness/checking/judging/sample.h"
#include "reference/bounds/evaluator.h"
#include "reference/parallel.h"

namespace assay::checking {

std::vector<Index> find_nan_and_poison(const TensorBuffer& output, std::size_t limit) {
  const TensorSpec& spec = output.spec();
  if (!is_float(spec.type) && size_of(spec.type) == 1) return {};
  const bool has_poison = size_of(spec.type) == 4 && output.poison_code();
  const std::uint32_t poison = output.poison_code().value_or(0);
  const reference::Decoder value_of(spec.type);
  std::mutex mutex;
  std::vector<Index> suspects;
  reference::with_code_type(spec.type, [&]<class Code>(Code) {
    const auto* const codes = reinterpret_cast<const Code*>(output.data());
    for_each_piece(output.runs(), [&](Index offset, Index count) {
      std::vector<Index> found;
      for (Index i = offset; i < offset + count; ++i) {
        if (std::isnan(value_of(codes[i])) || (has_poison && codes[i] == poison))
          found.push_back(i);
      }
      if (found.empty()) return;
      const std::lock_guard lock(mutex);
      keep_least(suspects, found, limit);
    });
  });
  for (Index& suspect : suspects) suspect = position_of(spec.view, suspect);
  std::sort(suspects.begin(), suspects.end());
  return suspects;
}

std::vector<Index> find_unlike_twin(const TensorBuffer& output, const Folds& folds,
                                    const Answer& core, std::size_t limit) {
  const View& view = output.spec().view;
  Dims core_shape;
  for (const Fold& fold : folds) core_shape.push_back(fold.kept());
  const Dims core_strides = dense_view(core_shape).strides, steps = dense_view(view.shape).strides;
  std::vector<reference::Interval> allowed;
  for (const reference::Expected& expected : core.expected) allowed.push_back(expected.allowed);

  // Lines run along the axis that is innermost in memory, and are visited in memory's order. A
  // short one gives way to any that is long.
  std::vector<std::size_t> order(folds.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) order[axis] = axis;
  const auto depth = [&](std::size_t axis) {
    return std::pair(view.shape[axis] < 8, view.strides[axis]);
  };
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return depth(a) > depth(b); });
  const std::size_t inner = order.back();
  order.pop_back();
  Dims lines;
  for (const std::size_t axis : order) lines.push_back(view.shape[axis]);

  const reference::Decoder value_of(output.spec().type);
  std::mutex mutex;
  std::vector<Index> suspects;
  const auto scan = [&]<class Code>(const Code* codes, Index first_line, Index last_line) {
    const Fold along = folds[inner];
    const Index stride = view.strides[inner], core_stride = core_strides[inner];
    reference::Locator locator(lines);
    std::vector<Index> found;
    for (Index line = first_line; line < last_line && found.size() < limit; ++line) {
      const Dims& at = locator(line);
      Index offset = 0, position = 0, twin = 0;
      for (std::size_t i = 0; i < order.size(); ++i) {
        offset += at[i] * view.strides[order[i]];
        position += at[i] * steps[order[i]];
        twin += folds[order[i]].place(at[i]) * core_strides[order[i]];
      }
      for (Index j = 0, place = 0; j < along.extent; ++j, ++place) {
        if (j == along.end) place = along.place(j);
        if (j < along.end && place == along.begin + along.period) place = along.begin;
        if (!allowed[twin + place * core_stride].admits(value_of(codes[offset + j * stride]))) {
          found.push_back(position + j * steps[inner]);
        }
      }
    }
    std::sort(found.begin(), found.end());
    const std::lock_guard lock(mutex);
    keep_least(suspects, found, limit);
  };
  reference::with_code_type(output.spec().type, [&]<class Code>(Code) {
    reference::parallel_for(product(lines), 20 + 1.5 * static_cast<double>(view.shape[inner]),
                            [&](Index begin, Index end) {
                              scan(reinterpret_cast<const Code*>(output.data()), begin, end);
                            });
  });
  return suspects;
}

}  // namespace assay::checking
