#include "harness/suites/expansion.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/suites/data_file.h"
#include "harness/suites/keys.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

bool is_matrix(Source source) { return source == Source::matrix || source == Source::outer_matrix; }

const Setting* find_setting(const Settings& settings, std::string_view key) {
  for (const Setting& setting : settings) {
    if (setting.key == key) return &setting;
  }
  return nullptr;
}

// Where the key was written, and the problem too if that is somewhere else.
InputError locate(const ProblemError& error, const Case& subject, const Settings& settings) {
  const Setting* cause = find_setting(settings, error.key());
  for (const Setting& setting : settings) {
    if (cause == nullptr && replaces(error.key(), setting.key)) cause = &setting;
  }
  if (cause == nullptr) return {subject.location, error.what()};
  if (cause->source == Source::problem) return {cause->entry->location, error.what()};
  return {cause->entry->location,
          fmt::format("{} (for the problem at {})", error.what(), to_string(subject.location))};
}

Entry chosen_entry(const Setting& setting) {
  // The reader owns the node, so this pointer shares nothing.
  return {setting.entry->key, NodePointer(NodePointer(), setting.value), setting.entry->location};
}

void parse_case(Case& subject, const Settings& settings) {
  Value fields;
  for (const Setting& setting : settings) {
    if (setting.key == "data") {
      subject.data = resolve_path(scalar_text(chosen_entry(setting)), setting.entry->location);
    } else if (setting.key == "count") {
      const Value count = to_value(*setting.value, setting.key);
      subject.count = read_integer(setting.key, count);
      if (subject.count < 1) reject(setting.key, count, "at least 1");
    } else if (setting.key != "name") {
      fields.set(setting.key, to_value(*setting.value, setting.key));
    }
  }
  subject.problem = parse_problem(fields);
}

}  // namespace

void lay_over(Settings& settings, const Layer& stronger, Source source) {
  const auto is_replaced = [&](std::string_view key) {
    return std::any_of(stronger.begin(), stronger.end(),
                       [&](const Entry& entry) { return replaces(entry.key, key); });
  };
  for (Setting& setting : settings) {
    if (setting.key != "pad" || !is_replaced("pad")) continue;
    setting.key = is_replaced("pad_begin") ? "pad_end" : "pad_begin";
  }
  std::erase_if(settings, [&](const Setting& setting) { return is_replaced(setting.key); });
  for (const Entry& entry : stronger) {
    settings.push_back(
        {entry.key, &entry, is_matrix(source) ? nullptr : entry.value.get(), source});
  }
}

Index combination_count(const Settings& settings) {
  constexpr Index kSaturated = Index{1} << 32;
  Index count = 1;
  for (const Setting& setting : settings) {
    if (setting.value != nullptr) continue;
    const Index choices = std::max<Index>(std::ssize(setting.entry->value->items), 1);
    count = std::min(count * choices, kSaturated);
  }
  return count;
}

void Expander::expand(const Case& base, const Settings& settings) {
  const std::size_t before = cases_.size();
  passed_over_.reset();
  choose(base, settings);
  if (cases_.size() == before && passed_over_) throw *passed_over_;
}

std::vector<Case> Expander::finish() {
  for (const Node* value : seen_) {
    if (!filtered_ && unused_[value]) throw *unused_[value];
  }
  return std::move(cases_);
}

// The operator is chosen first, since it decides which other keys apply.
void Expander::choose(const Case& base, Settings settings) {
  const auto is_open = [](const Setting& setting) { return setting.value == nullptr; };
  auto open = std::find_if(settings.begin(), settings.end(), [&](const Setting& setting) {
    return setting.key == "op" && is_open(setting);
  });
  if (open == settings.end()) {
    drop_foreign_keys(settings);
    open = std::find_if(settings.begin(), settings.end(), is_open);
  }
  if (open == settings.end()) return add_case(base, settings);
  for (const NodePointer& choice : items_of(open->entry->value)) {
    open->value = choice.get();
    choose(base, settings);
  }
}

// Defaults and a matrix may serve several operators, so each takes only the keys that it has.
void Expander::drop_foreign_keys(Settings& settings) {
  const Setting* given = find_setting(settings, "op");
  if (given == nullptr) return;
  const auto op = std::find_if(kOps.begin(), kOps.end(), [&](Op known) {
    return name(known) == lower_case(given->value->text);
  });
  if (op == kOps.end()) return;
  std::erase_if(settings, [&](const Setting& setting) {
    if (setting.source >= Source::problem || find_field(setting.key) == nullptr) return false;
    const Entry& entry = *setting.entry;
    const bool applies = is_matrix(setting.source) ? varies(*op, setting.key)
                                                   : find_field(*op, setting.key) != nullptr;
    if (applies) {
      note(entry.value.get(), std::nullopt);
    } else if (!unused_.contains(entry.value.get())) {
      note(entry.value.get(),
           InputError(entry.location, fmt::format("{} does not apply to {}, nor to any other "
                                                  "problem here; remove it",
                                                  entry.key, name(*op))));
    }
    return !applies;
  });
}

void Expander::add_case(Case subject, const Settings& settings) {
  if (const Setting* name = find_setting(settings, "name")) {
    subject.name = read_name(chosen_entry(*name));
  }
  if (!is_wanted_(subject)) {
    filtered_ = true;
    return;
  }
  std::optional<InputError> refusal;
  try {
    parse_case(subject, settings);
  } catch (const ProblemError& error) {
    refusal = locate(error, subject, settings);
  }

  // Included problems were not written for this matrix: each takes the combinations that it can.
  bool optional = false;
  for (const Setting& setting : settings) {
    if (setting.source != Source::outer_matrix) continue;
    optional = true;
    note(setting.value, refusal);
  }
  if (refusal && !optional) throw *refusal;
  if (refusal) {
    if (!passed_over_) passed_over_ = refusal;
    return;
  }
  try {
    if (!subject.data.empty()) check_data_file(subject.data, subject.problem);
  } catch (const InputError& error) {
    throw InputError(find_setting(settings, "data")->entry->location,
                     fmt::format("data: {}", error.what()));
  }
  cases_.push_back(std::move(subject));
}

void Expander::note(const Node* value, const std::optional<InputError>& why_unused) {
  const auto [slot, is_new] = unused_.try_emplace(value, why_unused);
  if (is_new) seen_.push_back(value);
  if (!why_unused) slot->second.reset();
}

}  // namespace assay
