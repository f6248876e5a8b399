#include "harness/importing/draft.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "harness/importing/import_limits.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {

Draft& Draft::set(std::string_view key, std::string_view text) {
  fields.set(key, Value::of_text(text));
  return *this;
}

Draft& Draft::set(std::string_view key, Index number) {
  fields.set(key, Value::of_integer(number));
  return *this;
}

Draft& Draft::set(std::string_view key, const Dims& numbers) {
  fields.set(key, Value::of_integers(numbers));
  return *this;
}

void Draft::set_types(std::string_view src, std::string_view wei, std::string_view dst) {
  for (const std::string_view type : {src, wei, dst}) {
    if (!parse_data_type(type)) throw Unsupported("there is no type " + excerpt(type));
  }
  set("dtype", fmt::format("{}:{}:{}", src, wei, dst));
}

void Draft::set_layouts(Layout src, Layout dst) {
  set("layout", src == dst ? std::string(assay::name(src))
                           : fmt::format("{}:{}", assay::name(src), assay::name(dst)));
}

void Draft::add_post_op(Value post_op) {
  Value list = fields.find("post_ops") ? *fields.find("post_ops") : Value::of_list({});
  list.items.push_back(std::move(post_op));
  fields.set("post_ops", std::move(list));
}

void Draft::set_quantity(std::string_view key, std::string_view role, Value value) {
  Value map = fields.find(key) ? *fields.find(key) : Value{};
  fields.set(key, map.set(role, std::move(value)));
}

Index read_size(std::string_view what, std::string_view text) {
  Index size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc::invalid_argument || end != text.data() + text.size() ||
      text.starts_with('-')) {
    throw Malformed(
        fmt::format("{} is {}; it must be a whole number, 0 or more", what, excerpt(text)));
  }
  if (error != std::errc() || size > kSizeLimit) {
    throw Malformed(fmt::format("{} is {}, past the limit of 2^48", what, excerpt(text)));
  }
  return size;
}

float read_number(std::string_view what, std::string_view text) {
  try {
    return read_real(what, Value::of_text(text));
  } catch (const ProblemError& error) {
    throw Malformed(error.what());
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 80;
  return fmt::format("'{}{}'", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

bool is_one_of(std::string_view word, std::string_view words) {
  for (std::size_t end = 0; end != std::string_view::npos; words.remove_prefix(end + 1)) {
    end = words.find(' ');
    if (words.substr(0, end) == word) return true;
  }
  return false;
}

}  // namespace assay::importing
