#include "harness/suites/case.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "harness/suites/keys.h"
#include "problems/ops/text/field_table.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

// A key of these is read into one member of the problem, and bears on no other.
constexpr std::array kSeparateKinds = {FieldKind::real,     FieldKind::post_ops,
                                       FieldKind::pre_ops,  FieldKind::quantities,
                                       FieldKind::integers, FieldKind::strides};

// Holds one case against many rules.
class Matcher {
 public:
  explicit Matcher(const Case& subject)
      : subject_(subject), fields_(full_fields(subject.problem)) {}

  // The quick test turns most rules away.
  bool matches(const Value& match) {
    const auto every_key = [&match](const auto& holds) {
      for (std::size_t i = 0; i < match.keys.size(); ++i) {
        const std::vector<Value>& choices = match.items[i].items;
        const auto fits = [&](const Value& value) { return holds(match.keys[i], value); };
        if (std::none_of(choices.begin(), choices.end(), fits)) return false;
      }
      return true;
    };
    return every_key([this](auto& key, auto& value) { return may_have(key, value); }) &&
           every_key([this](auto& key, auto& value) { return has(key, value); });
  }

 private:
  // Whether the text, such as 20 or 20x30, has a size in plain digits that `own` has nowhere.
  static bool lacks_a_size(const Value& own, std::string_view text) {
    const std::size_t end = text.find('x');
    if (end != std::string_view::npos)
      return lacks_a_size(own, text.substr(0, end)) || lacks_a_size(own, text.substr(end + 1));
    const auto is_it = [text](const Value& one) { return one.text == text; };
    return !text.empty() && text[0] != '0' &&
           text.find_first_not_of("0123456789") == std::string_view::npos && !is_it(own) &&
           std::ranges::none_of(own.items, is_it);
  }

  bool changes_its_member(const Field& field, const Value& value) const {
    const FieldTable& rows = field_table(subject_.problem.op);
    const auto is_it = [&field](const FieldRow& row) { return row.field.key == field.key; };
    Problem changed = subject_.problem;
    try {
      std::ranges::find_if(rows, is_it)->read({field, value, fields_}, changed);
    } catch (const ProblemError&) {
      return true;
    }
    return changed != subject_.problem;
  }

  // False only where it is plain, without parsing a whole problem, that the value is another.
  bool may_have(const std::string& key, const Value& value) const {
    if (key == "name") return subject_.name == value.text;
    if (key == "suite") return subject_.suite == value.text;
    const Field* field = find_field(subject_.problem.op, key);
    if (field == nullptr) return false;
    if (std::ranges::count(kSeparateKinds, field->kind) > 0)
      return !changes_its_member(*field, value);
    const Value* own = fields_.find(key == "pad" ? "pad_begin" : std::string_view(key));
    if (own == nullptr || (field->kind != FieldKind::integer && field->kind != FieldKind::axes)) {
      return true;
    }
    const auto is_lacking = [own](const Value& size) { return lacks_a_size(*own, size.text); };
    return !is_lacking(value) && std::none_of(value.items.begin(), value.items.end(), is_lacking);
  }

  // A problem has a value where setting it changes nothing. So every spelling that a problem may
  // use works in a rule too.
  bool has(const std::string& key, const Value& value) {
    if (!may_have(key, value)) return false;
    if (key == "name" || key == "suite") return true;
    const Value* own = fields_.find(key);
    if (own != nullptr && own->is_scalar() && value.is_scalar() && own->text == value.text)
      return true;
    const auto [known, is_new] = known_.try_emplace({key, to_flow(value)}, false);
    if (!is_new) return known->second;
    Value fields = fields_;
    override_field(fields, key, value);
    try {
      return known->second = parse_problem(fields) == subject_.problem;
    } catch (const ProblemError&) {
      return false;
    }
  }

  const Case& subject_;
  Value fields_;
  std::map<std::pair<std::string, std::string>, bool> known_;
};

std::string stem_of(std::string_view name) {
  return lower_case(std::filesystem::path(name).stem().string());
}

bool covers(const std::vector<std::string>& names, std::string_view name, const std::string& stem) {
  return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string& listed) {
           return listed == name || lower_case(listed) == stem;
         });
}

const CaseRule* find_rule(std::vector<CaseRule> Expectations::*rules, const Case& subject,
                          std::string_view backend, std::string_view isa,
                          std::string_view check = "") {
  if (!subject.expectations || (*subject.expectations.*rules).empty()) return nullptr;
  const std::string backend_stem = stem_of(backend), isa_stem = stem_of(isa);
  Matcher matcher(subject);
  for (const CaseRule& rule : *subject.expectations.*rules) {
    if (!check.empty() && !covers(rule.checks, check, std::string(check))) continue;
    if (covers(rule.backends, backend, backend_stem) && covers(rule.isas, isa, isa_stem) &&
        matcher.matches(rule.match)) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace

std::string to_string(const Case& subject) {
  Value line;
  if (!subject.name.empty()) line.set("name", Value::of_text(subject.name));
  const Value fields = brief_fields(subject.problem);
  for (std::size_t i = 0; i < fields.keys.size(); ++i) line.set(fields.keys[i], fields.items[i]);
  if (!subject.data.empty()) line.set("data", Value::of_text(subject.data));
  return to_flow(line);
}

const CaseRule* find_known_failure(const Case& subject, std::string_view backend,
                                   std::string_view isa, std::string_view check) {
  return find_rule(&Expectations::known_failures, subject, backend, isa, check);
}

const CaseRule* find_required_support(const Case& subject, std::string_view backend,
                                      std::string_view isa) {
  return find_rule(&Expectations::required_support, subject, backend, isa);
}

void gather_contracts(const Case& subject, std::string_view backend, std::string_view isa,
                      Value& keys) {
  if (!subject.expectations || subject.expectations->contracts.empty()) return;
  Matcher matcher(subject);
  for (const CaseRule& rule : subject.expectations->contracts) {
    if (!covers(rule.backends, backend, stem_of(backend)) ||
        !covers(rule.isas, isa, stem_of(isa)) || !matcher.matches(rule.match)) {
      continue;
    }
    for (std::size_t i = 0; i < rule.contract.keys.size(); ++i) {
      if (keys.find(rule.contract.keys[i]) == nullptr)
        keys.set(rule.contract.keys[i],
                 {Value::Kind::number, rule.contract.items[i].text});  // Unquoted.
    }
  }
}

const std::vector<std::string_view>& check_names() {
  static const std::vector<std::string_view> names = {
      "exact",          "random",          "realistic",
      "extreme",        "special",         "data",
      "rounding",       "unwritten",       "canary",
      "input-modified", "packed-modified", "registers",
      "upper-halves",   "repeat",          "concurrent",
      "leak",           "error",           "timed",
      "create",         "guard-end",       "guard-start",
      "misaligned",     "destroy",         "judge",
      "timing",         "required-support"};
  return names;
}

}  // namespace assay
