#include "harness/importing/onednn/descriptor.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "harness/importing/collection.h"
#include "harness/importing/matrix_product.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

using Sizes = std::map<std::string, Index, std::less<>>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kProductKeys = "mb ic oc id ih iw";
constexpr std::string_view kConvolutionKeys =
    "g mb ic oc id ih iw od oh ow kd kh kw sd sh sw pd ph pw dd dh dw";

// No key has an n, so the first one starts the name.
std::string sizes_part(std::string_view word) {
  return lower_case(word.substr(0, word.find_first_of("nN")));
}

// "a*2&b" stands for a layer that a uses twice and b once.
void read_name(std::string_view word, Descriptor& descriptor) {
  const std::size_t start = word.find_first_of("nN");
  if (start == word.npos) return;
  std::string text(word.substr(start + 1));
  std::erase(text, '"');
  descriptor.count = 0;
  for (std::string& part : split(text, '&')) {
    const std::size_t star = part.find_last_not_of(kDigits);
    const bool counted = star != part.npos && part[star] == '*' && star + 1 < part.size();
    const Index count = counted ? read_size("the count", part.substr(star + 1)) : 1;
    descriptor.count = std::min(descriptor.count + std::max<Index>(count, 1), kLargestCount);
    if (counted) part.resize(star);
    descriptor.name += (descriptor.name.empty() ? "" : "&") + part;
  }
}

Sizes read_sizes(std::string_view text, std::string_view keys) {
  Sizes sizes;
  while (!text.empty()) {
    const std::string_view key = text.substr(0, text.find_first_of("0123456789-"));
    if (!is_one_of(key, keys)) {
      throw Malformed(fmt::format("unknown key {}; the keys are {}", excerpt(key), keys));
    }
    text.remove_prefix(key.size());
    const std::string_view number = text.substr(0, text.find_first_not_of(kDigits, 1));
    sizes[std::string(key)] = read_size(key, number);
    text.remove_prefix(number.size());
    if (text.starts_with('_')) text.remove_prefix(1);
  }
  return sizes;
}

std::optional<ConvAxis> read_axis(Op op, const Sizes& sizes, char letter) {
  const auto size = [&](char key, Index fallback) {
    const auto found = sizes.find(std::string{key, letter});
    return found != sizes.end() ? found->second : fallback;
  };
  ConvAxis axis{size('i', 0), size('k', 0), size('s', 1), size('d', 0) + 1, size('p', -1)};
  Index output = size('o', 0);
  if (axis.input + axis.kernel + output == 0 && axis.stride == 1 && axis.dilation == 1 &&
      axis.pad_begin < 1) {
    return std::nullopt;
  }
  if (op == Op::ip) return axis;
  if (axis.input == 0 || axis.kernel == 0 || axis.stride == 0) {
    throw Malformed(fmt::format("i{0}, k{0} and s{0} must be above 0", letter));
  }
  // Division truncates here, as in benchdnn.
  const Index reach = checked_add(checked_multiply(axis.kernel - 1, axis.dilation), 1);
  const auto covered = [&](Index windows) {
    return checked_add(checked_multiply(windows - 1, axis.stride), reach);
  };
  if (output == 0) {
    axis.pad_begin = std::max<Index>(axis.pad_begin, 0);
    output = op == Op::deconv ? covered(axis.input) - 2 * axis.pad_begin
                              : (axis.input + 2 * axis.pad_begin - reach) / axis.stride + 1;
    if (output <= 0) throw Malformed(fmt::format("o{} works out as {}", letter, output));
  }
  const Index pads = op == Op::deconv ? covered(axis.input) - output : covered(output) - axis.input;
  if (axis.pad_begin < 0) axis.pad_begin = pads / 2;
  axis.pad_end = pads - axis.pad_begin;
  return axis;
}

void read_layer(Op op, std::string_view text, Descriptor& descriptor) {
  Sizes sizes = read_sizes(text, op == Op::ip ? kProductKeys : kConvolutionKeys);
  if (sizes.contains("mb")) descriptor.batch = sizes["mb"];
  if (sizes.contains("g")) descriptor.groups = sizes["g"];
  descriptor.ic = sizes["ic"];
  descriptor.oc = sizes["oc"];
  if (descriptor.ic == 0 || descriptor.oc == 0) throw Malformed("ic and oc must be above 0");
  const auto d = read_axis(op, sizes, 'd'), h = read_axis(op, sizes, 'h'),
             w = read_axis(op, sizes, 'w');
  if (d && h.has_value() != w.has_value()) throw Malformed("d needs both h and w, or neither");
  if (d) {
    descriptor.axes = {*d, h.value_or(*d), w.value_or(*d)};
  } else if (h) {
    descriptor.axes = {*h, w.value_or(*h)};
  } else if (w) {
    descriptor.axes = {*w};
  } else if (op != Op::ip) {
    throw Malformed("there is no axis; give ih and kh, for example");
  }
}

void read_matrices(std::string_view text, ByRole<Dims>& matrices) {
  if (text.ends_with('_')) text.remove_suffix(1);
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 2 && parts.size() != 3) throw Malformed("a matmul is written MxK:KxN");
  matrices.src = read_dims("a size", parts[0]);
  matrices.wei = read_dims("a size", parts[1]);
  if (parts.size() == 3) matrices.dst = read_dims("a size", parts[2]);
}

}  // namespace

Descriptor read_descriptor(Op op, std::string_view word) {
  Descriptor descriptor;
  try {
    read_name(word, descriptor);
    if (op == Op::gemm) {
      read_matrices(sizes_part(word), descriptor.matrices);
    } else {
      read_layer(op, sizes_part(word), descriptor);
    }
  } catch (const Malformed& error) {
    throw Malformed(fmt::format("in the descriptor {}, {}", excerpt(word), error.what()));
  }
  return descriptor;
}

bool resembles_descriptor(std::string_view word) {
  const std::string text = sizes_part(word);
  const std::size_t digit = text.find_first_of(kDigits);
  if (digit == 0) {
    return contains(text, "x") && contains(text, ":") &&
           text.find_first_not_of("0123456789x:_") == text.npos;
  }
  return digit != text.npos && is_one_of(text.substr(0, digit), kConvolutionKeys);
}

std::optional<Op> evident_op(std::string_view word) {
  const std::string text = sizes_part(word);
  if (contains(text, "x")) return Op::gemm;
  return contains(text, "k") ? std::nullopt : std::optional(Op::ip);
}

ByRole<Dims> product_of(const Descriptor& descriptor) {
  ByRole<Dims> shapes = descriptor.matrices;
  if (shapes.wei.size() < shapes.src.size()) shapes.wei.resize(shapes.src.size(), 1);
  const Dims written = std::exchange(shapes.dst, product_shape(shapes.src, shapes.wei));
  if (written.empty() || written == shapes.dst) return shapes;
  throw Malformed("the third tensor is not the product of the other two");
}

void set_layer(Draft& draft, Op op, const Descriptor& descriptor) {
  const auto along = [&](auto size_of_axis) {
    Dims sizes;
    for (const ConvAxis& axis : descriptor.axes) sizes.push_back(std::invoke(size_of_axis, axis));
    return sizes;
  };
  draft.set("op", name(op)).set("batch", descriptor.batch);
  draft.set("ic", descriptor.ic).set("oc", descriptor.oc).set("input", along(&ConvAxis::input));
  if (op == Op::ip) return;

  // A conv's last window may stop short of the end, as long as no further one would fit. A
  // deconv's negative end pad is output padding.
  for (const ConvAxis& axis : descriptor.axes) {
    if (axis.pad_begin < 0 || (op == Op::conv && axis.pad_end <= -axis.stride)) {
      throw Unsupported("the output size implies a negative pad");
    }
  }
  draft.set("groups", descriptor.groups.value_or(1)).set("kernel", along(&ConvAxis::kernel));
  draft.set("stride", along(&ConvAxis::stride)).set("dilation", along(&ConvAxis::dilation));
  draft.set("pad_begin", along(&ConvAxis::pad_begin));
  draft.set("pad_end", along([](const ConvAxis& a) { return std::max<Index>(a.pad_end, 0); }));
  if (op != Op::deconv) return;
  draft.set("output_padding",
            along([](const ConvAxis& a) { return std::max<Index>(-a.pad_end, 0); }));
}

}  // namespace assay::importing
