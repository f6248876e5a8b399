#include "harness/importing/onednn/memory.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "harness/importing/matrix_product.h"

namespace assay::importing {
namespace {

using AxisOrder = std::vector<std::size_t>;

// The letters of the axes, in logical order: a, b, c..., or those of a name such as nhwc or hwio.
std::string letters_of(const std::string& tag, std::size_t rank) {
  std::string letters = contains(tag, "n") ? "nc" : contains(tag, "g") ? "goi" : "oi";
  if (!contains(tag, "n") && !contains(tag, "o")) return "abcdefghijkl";
  const std::size_t spatial = std::min<std::size_t>(rank - std::min(rank, letters.size()), 3);
  return letters + std::string("dhw").substr(3 - spatial);
}

}  // namespace

bool Memory::is_prepacked() const {
  return strides.empty() &&
         (is_chosen || tag == "any" || tag.find_first_of("0123456789") != std::string::npos);
}

// A tag lists the axes from outermost to innermost; x is all that it does not name.
std::optional<View> view_of(const Memory& memory, const Dims& shape) {
  if (!memory.strides.empty()) {
    View view{shape, read_dims("a stride", memory.strides)};
    if (view.strides.size() != shape.size())
      throw Malformed("the strides are not one for each axis");
    return view;
  }
  const std::string letters = letters_of(memory.tag, shape.size());
  AxisOrder order, all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  for (const char letter : memory.tag) {
    if (letter != 'x') order.push_back(letters.find(letter));
    for (std::size_t axis = 0; letter == 'x' && axis < std::min(all.size(), letters.size());
         ++axis) {
      if (memory.tag.find(letters[axis]) == std::string::npos) order.push_back(axis);
    }
  }
  if (!std::ranges::is_permutation(order, all)) return std::nullopt;
  return dense_view(shape, order);
}

bool same_places(const View& a, const View& b) {
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return element_count(a) == 0;
  }
  return true;
}

std::optional<std::string> tag_of(const View& view) {
  AxisOrder order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t axis) {
    return std::pair(view.strides[axis], view.shape[axis] > 1);
  });
  if (!same_places(view, dense_view(view.shape, order))) return std::nullopt;
  std::string tag;
  for (const std::size_t axis : order) tag += static_cast<char>('a' + axis);
  return tag;
}

}  // namespace assay::importing
