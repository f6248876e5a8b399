#include "harness/generating/blend.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "harness/suites/keys.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 2> kChannelKeys = {"ic", "oc"};
constexpr auto kMultiples = std::to_array<Index>({2, 4, 8, 16, 32, 64, 128});

Index groups_of(const Value& fields) {
  return fields.find("groups") != nullptr ? integer_of(*fields.find("groups")) : 1;
}

template <class Change>
Value each_size(Value sizes, Change change) {
  if (sizes.is_scalar()) return Value::of_integer(change(integer_of(sizes)));
  for (Value& size : sizes.items) size = Value::of_integer(change(integer_of(size)));
  return sizes;
}

template <class Change>
Value each_channel_count(Value fields, Change change) {
  for (const std::string_view key : kChannelKeys) {
    if (const Value* count = fields.find(key)) fields.set(key, each_size(*count, change));
  }
  return fields;
}

// A problem in the making. Its leading dimensions follow from its sizes: each is the least multiple
// that is no less than the dense one, and than a given one.
struct Draft {
  Value fields;
  std::map<std::string, std::pair<Index, Index>> leading;  // The least, and the multiple.
};

Problem finish(const Draft& draft) {
  Value fields = in_totals(draft.fields);
  if (draft.leading.empty()) return parse_problem(fields);
  const Value dense = full_fields(parse_problem(fields));
  for (const auto& [key, rule] : draft.leading) {
    fields.set(key, Value::of_integer(
                        round_up(std::max(integer_of(*dense.find(key)), rule.first), rule.second)));
  }
  return parse_problem(fields);
}

// What a drawn size may become, nearest first.
std::vector<Value> sizes_near(const Value& size) {
  std::vector<Value> near = {size};
  const auto add = [&](const Value& other) {
    if (std::find(near.begin(), near.end(), other) == near.end()) near.push_back(other);
  };
  if (!size.items.empty()) {
    add(each_size(size, [&](Index) { return integer_of(size.items.back()); }));
    for (const Index more : {1, 2, 3}) add(each_size(size, [&](Index n) { return n + more; }));
  }
  for (const Index divisor : {1, 4, 32, 512}) {
    const Value smaller = each_size(size, [&](Index n) { return std::max<Index>(n / divisor, 1); });
    add(smaller);
    for (const Index multiple : kMultiples) add(rounded_up(smaller, multiple));
  }
  return near;
}

class Blender {
 public:
  Blender(const Problem& anchor, const Problem& drawn, const Ranges& ranges, const Accepts& accepts)
      : ranges_(ranges),
        accepts_(accepts),
        drawn_(per_group(full_fields(drawn))),
        brief_(brief_fields(drawn)) {
    const Work own = work(drawn), least = work(anchor);
    most_ = {.multiply_adds = std::min(16 * own.multiply_adds, own.multiply_adds + 2e8) +
                              2 * least.multiply_adds + 4e6,
             .bytes = std::min(16 * own.bytes, own.bytes + 2e7) + 2 * least.bytes + 1e6};
    draft_.fields = per_group(full_fields(anchor));
    for (const Field& field : field_list(drawn.op)) {
      keys_.emplace_back(field.key);
      if (is_storage(field.key) && !is_narrowed(ranges, field.key)) draft_.fields.erase(field.key);
    }
    // Sizes after the types, which decide their multiples, and the costliest last.
    const auto order = [&](const std::string& key) {
      const Value* size = is_extent(key) ? drawn_.find(key) : nullptr;
      const bool has_size = size != nullptr && (size->is_scalar() || !size->items.empty());
      return std::tuple(is_storage(key), has_size,
                        has_size ? integer_of(size->is_scalar() ? *size : size->items.back()) : 0);
    };
    std::stable_sort(keys_.begin(), keys_.end(),
                     [&](auto& a, auto& b) { return order(a) < order(b); });
  }

  std::optional<Problem> run() {
    if (concede_one_key()) return best_;
    // Round leading dimensions, where they are taken, leave the sizes free.
    Draft padded = draft_;
    for (const std::string& key : keys_) {
      if (is_leading(key)) padded.leading[key] = {1, kMultiples.back()};
    }
    if (!attempt(padded) && !attempt(draft_)) return std::nullopt;
    take_over_each([&](const std::string& key) { return !is_size(key) && !is_storage(key); });
    if (!take_over_all_sizes())
      take_over_each([&](const std::string& key) { return is_size(key) || is_storage(key); });
    // A key may become possible once a later one has changed, as a pad does with its input.
    take_over_each([&](const std::string& key) { return !is_size(key); });
    return best_;
  }

 private:
  bool is_leading(const std::string& key) const {
    return key.starts_with("ld") && !is_narrowed(ranges_, key);
  }

  bool is_size(const std::string& key) const { return is_extent(key) || is_leading(key); }

  static void copy(Value& to, const Value& from, const std::string& key) {
    if (const Value* value = from.find(key)) {
      to.set(key, *value);
    } else {
      to.erase(key);
    }
  }

  bool attempt(const Draft& draft) {
    try {
      Problem problem = finish(draft);
      const Work amount = work(problem);
      if (amount.multiply_adds > most_.multiply_adds || amount.bytes > most_.bytes) return false;
      if (problem != best_ && (!within_ranges(draft.fields) || !accepts_(problem))) return false;
      best_ = std::move(problem);
    } catch (const ProblemError&) {
      return false;
    }
    draft_ = draft;
    return true;
  }

  bool within_ranges(const Value& fields) const {
    return std::all_of(fields.keys.begin(), fields.keys.end(), [&](const std::string& key) {
      return !is_extent(key) || allows(ranges_, key, *fields.find(key), fields);
    });
  }

  // The usual case for a large library, and quick, since declining costs it less than planning.
  bool concede_one_key() {
    return std::any_of(keys_.rbegin(), keys_.rend(), [&](const std::string& key) {
      Draft next{drawn_};
      copy(next.fields, draft_.fields, key);
      return !is_extent(key) && !is_storage(key) && next.fields != drawn_ && attempt(next);
    });
  }

  Index least_leading(const std::string& key) const {
    return brief_.find(key) != nullptr ? integer_of(*drawn_.find(key)) : 1;
  }

  // Most kernels take any size, and then one question does for all.
  bool take_over_all_sizes() {
    Draft next = draft_;
    for (const std::string& key : keys_) {
      if (is_leading(key)) next.leading[key] = {least_leading(key), 1};
      if (is_extent(key)) copy(next.fields, drawn_, key);
    }
    return attempt(next);
  }

  template <class Wanted>
  void take_over_each(Wanted wanted) {
    for (const std::string& key : keys_) {
      if (wanted(key)) take_over(key);
    }
  }

  void take_over(const std::string& key) {
    Draft next = draft_;
    const Value* value = drawn_.find(key);
    if (is_leading(key)) {
      for (Index multiple = 1; multiple <= kMultiples.back(); multiple *= 2) {
        next.leading[key] = {least_leading(key), multiple};
        if (attempt(next)) return;
      }
    } else if (is_extent(key) && value != nullptr) {
      for (const Value& size : sizes_near(*value)) {
        next.fields.set(key, size);
        if (attempt(next)) return;
      }
    } else {
      copy(next.fields, is_storage(key) && !is_narrowed(ranges_, key) ? brief_ : drawn_, key);
      if (next.fields == draft_.fields || attempt(next) || key != "pad_begin") return;
      if (is_narrowed(ranges_, "pad_end")) return;
      next.fields.set("pad_end", *value);  // Many kernels pad both ends alike.
      attempt(next);
    }
  }

  const Ranges& ranges_;
  const Accepts& accepts_;
  const Value drawn_, brief_;
  Work most_;
  std::vector<std::string> keys_;
  Draft draft_;
  std::optional<Problem> best_;  // Of draft_, once that has been accepted.
};

}  // namespace

std::optional<Problem> blend(const Problem& anchor, const Problem& drawn, const Ranges& ranges,
                             const Accepts& accepts) {
  return Blender(anchor, drawn, ranges, accepts).run();
}

bool is_extent(std::string_view key) {
  const Field* field = find_field(key);
  return key == "input" ||
         (field != nullptr && field->kind == FieldKind::integer && !is_storage(key));
}

bool is_storage(std::string_view key) {
  return key.starts_with("ld") || key.starts_with("stride_");
}

Value rounded_up(Value sizes, Index multiple) {
  return each_size(std::move(sizes), [&](Index size) { return round_up(size, multiple); });
}

Value per_group(Value fields) {
  const Index groups = groups_of(fields);
  return each_channel_count(std::move(fields), [&](Index count) { return count / groups; });
}

Value in_totals(Value fields) {
  const Index groups = groups_of(fields);
  return each_channel_count(std::move(fields), [&](Index count) { return count * groups; });
}

bool allows(const Ranges& ranges, std::string_view key, const Value& size, const Value& fields) {
  const Range* range = find_range(ranges, key);
  if (range == nullptr) return true;
  const bool is_channels = std::count(kChannelKeys.begin(), kChannelKeys.end(), key) > 0;
  return admits(*range,
                each_size(size, [&](Index n) { return is_channels ? n * groups_of(fields) : n; }));
}

}  // namespace assay
