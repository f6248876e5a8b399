#include "harness/suites/suite_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/suites/files.h"
#include "harness/suites/keys.h"
#include "harness/suites/suite_limits.h"
#include "problems/contract.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::string find_shipped(const std::string& name, const std::vector<std::string>& folders) {
  std::error_code ignored;
  for (const fs::path folder : folders) {
    for (const fs::path& path : {folder / name, folder / "networks" / name}) {
      if (fs::is_regular_file(path, ignored)) return path;
      if (is_present(path.string() + ".yaml")) return path.string() + ".yaml";
    }
  }
  return {};
}

// Before any other key, since a newer file may have keys that this version does not know.
void check_version(const Node& root) {
  const Entry* entry = root.find("version");
  if (entry == nullptr) return;
  const std::string& version = scalar_text(*entry);
  if (version == "1" || version == "1.0") return;
  throw InputError(entry->location, fmt::format("version is {}, but this program reads version 1; "
                                                "correct it, or use a newer Assay",
                                                version));
}

void check_suite_keys(const Node& root) {
  if (root.kind != Kind::map) {
    throw InputError(root.location,
                     "expected a suite: a map with keys such as 'problems:', "
                     "under which each problem follows a '- '");
  }
  check_version(root);
  const std::vector<std::string_view>& known = suite_keys();
  for (const Entry& entry : root.entries) {
    if (std::find(known.begin(), known.end(), entry.key) != known.end()) continue;
    const bool holds_anchors = entry.key.starts_with("x-") || entry.key.starts_with('.') ||
                               (entry.value->anchored && suggestion(entry.key, known).empty());
    if (!holds_anchors) reject_key(entry, known);
  }
}

// A list means any one of its items, except for the keys whose values are lists themselves.
Value read_match(const Node& node, bool has_checks) {
  auto keys = problem_keys({"name", "suite"});
  if (has_checks) keys.emplace_back("check");
  expect_map(node, "match to be a map such as {op: conv, dtype: bf16}", keys);
  Value match;
  for (const Entry& entry : node.entries) {
    if (entry.key == "check") continue;
    const Field* field = find_field(entry.key);
    Value choices = to_value(*entry.value, entry.key);
    const bool takes_list =
        field != nullptr && (field->kind == FieldKind::axes || field->kind == FieldKind::post_ops ||
                             field->kind == FieldKind::integers);
    const bool has_choices =
        choices.kind == Value::Kind::list &&
        (!takes_list || (!choices.items.empty() && choices.items[0].kind == Value::Kind::list));
    if (!has_choices) choices = Value::of_list({choices});
    for (const Value& choice : choices.items) {
      if (field != nullptr) check_field(entry.key, choice, entry.location);
    }
    match.set(entry.key, std::move(choices));
  }
  return match;
}

std::vector<std::string> read_names(const Entry& entry) {
  std::vector<std::string> names;
  for (const NodePointer& item : items_of(entry.value)) {
    names.push_back(scalar_text({entry.key, item, entry.location}));
  }
  if (names.empty())
    throw InputError(entry.location, entry.key + " is empty; name one, or leave it out for all");
  return names;
}

void read_checks(const Entry& entry, CaseRule& rule) {
  for (const std::string& check : read_names(entry)) {
    rule.checks.emplace_back(
        check_names()[read_word("check", Value::of_text(check), check_names())]);
  }
}

// `own_keys` are those that only this list's rules have.
CaseRule read_rule(const Node& node, std::string_view example,
                   std::vector<std::string_view> own_keys = {}) {
  const bool has_checks = std::count(own_keys.begin(), own_keys.end(), "check") > 0;
  own_keys.insert(own_keys.begin(), {"backend", "isa", "match", "reason"});
  expect_map(node, fmt::format("a rule such as {}", example), own_keys);
  CaseRule rule{.location = node.location};
  for (const Entry& entry : node.entries) {
    try {
      if (entry.key == "match") {
        rule.match = read_match(*entry.value, has_checks);
        if (const Entry* check = entry.value->find("check")) read_checks(*check, rule);
      } else if (entry.key == "reason") {
        rule.reason = scalar_text(entry);
      } else if (entry.key == "check") {
        read_checks(entry, rule);
      } else if (entry.key == "backend" || entry.key == "isa") {
        (entry.key == "isa" ? rule.isas : rule.backends) = read_names(entry);
      } else {
        amended({}, rule.contract.set(entry.key, to_value(*entry.value, entry.key)));
      }
    } catch (const ProblemError& error) {
      throw InputError(entry.location, error.what());
    }
  }
  return rule;
}

CaseRule read_contract(const Node& node) {
  std::vector<std::string_view> keys;
  for (const ContractKey& key : contract_keys()) keys.push_back(key.key);
  CaseRule rule = read_rule(node, "{backend: mine, match: {op: gemm}, alignment: 32}", keys);
  if (rule.contract.keys.empty())
    throw InputError(node.location, "the contract declares nothing; add " + joined(keys));
  return rule;
}

// Besides rules: true for every backend, or a backend's name.
std::vector<CaseRule> read_required_support(const NodePointer& node) {
  std::vector<CaseRule> rules;
  for (const NodePointer& item : items_of(node)) {
    if (item->kind != Kind::scalar) {
      rules.push_back(read_rule(*item, "{backend: cpu, match: {dtype: bf16}}"));
      continue;
    }
    try {
      if (read_boolean("", Value::of_text(item->text)))
        rules.push_back({.location = item->location});
    } catch (const ProblemError&) {
      rules.push_back({.backends = {item->text}, .location = item->location});
    }
  }
  return rules;
}

Ranges read_sweep(const Node& node) {
  if (node.kind == Kind::null) return {};
  expect_map(node, "sweep to be a map such as {op: [conv], ic: {min: 1, max: 64}}",
             problem_keys({"rank", "threads", "tier", "extensions"}));
  Ranges ranges;
  for (const Entry& entry : node.entries) ranges.push_back(read_range(entry));
  return ranges;
}

Layer read_matrix(const Node& node) {
  const Layer& matrix = read_layer(node, "matrix to be a map such as {dtype: [f32, bf16]}");
  for (const Entry& entry : matrix) {
    if (!items_of(entry.value).empty()) continue;
    throw InputError(entry.location,
                     fmt::format("{} has no values in the matrix; list at least one", entry.key));
  }
  return matrix;
}

void read_section(const Entry& entry, SuiteFile& file) {
  const Node& node = *entry.value;
  if (entry.key == "sweep") file.sweep = read_sweep(node);
  if (node.kind == Kind::null) return;
  if (entry.key == "name") file.name = read_name(entry);
  if (entry.key == "defaults") {
    file.defaults = read_layer(node, "defaults to be a map such as {op: conv, batch: 2}");
  }
  if (entry.key == "matrix") file.matrix = read_matrix(node);
  if (entry.key == "problems") {
    file.problems = items_of(entry.value);
    for (const NodePointer& problem : file.problems) {
      read_layer(*problem, "each of the problems to be a map such as {op: gemm, m: 2, n: 3, k: 4}");
    }
  }
  if (entry.key == "known_failures") {
    for (const NodePointer& rule : items_of(entry.value)) {
      file.expectations.known_failures.push_back(
          read_rule(*rule, "{backend: onednn, match: {dtype: bf16}, reason: ...}", {"check"}));
    }
  }
  if (entry.key == "contracts") {
    for (const NodePointer& rule : items_of(entry.value))
      file.expectations.contracts.push_back(read_contract(*rule));
  }
  if (entry.key == "require_support") {
    file.expectations.required_support = read_required_support(entry.value);
  }
}

}  // namespace

const std::vector<std::string_view>& suite_keys() {
  static const std::vector<std::string_view> keys = {
      "version",  "name",           "include",         "defaults",  "matrix",
      "problems", "known_failures", "require_support", "contracts", "sweep"};
  return keys;
}

const std::string& read_name(const Entry& entry) {
  const std::string& name = scalar_text(entry);
  if (name.size() <= kNameBytesLimit) return name;
  throw InputError(entry.location,
                   fmt::format("name is past the limit of {} bytes; shorten it", kNameBytesLimit));
}

const Layer& read_layer(const Node& node, std::string_view what) {
  static const auto keys = problem_keys({"name", "count", "data"});
  expect_map(node, what, keys);
  for (const Entry& entry : node.entries) {
    if (entry.value->kind != Kind::null) continue;
    throw InputError(entry.location,
                     fmt::format("{} has no value; give one, or remove the key", entry.key));
  }
  return node.entries;
}

std::string resolve_path(const std::string& path, const Location& location) {
  const fs::path folder = location.line > 0 ? fs::path(location.file).parent_path() : fs::path();
  std::string with_slashes = path;  // As typed on Windows, perhaps.
  std::replace(with_slashes.begin(), with_slashes.end(), '\\', '/');
  return folder / (is_present(folder / path) ? path : with_slashes);
}

SuiteReader::SuiteReader(std::vector<std::string> search_folders)
    : search_folders_(std::move(search_folders)) {}

const SuiteFile& SuiteReader::read(const std::string& path) { return read(path, {path}); }

std::vector<std::string> SuiteReader::paths() const {
  std::vector<std::string> list;
  for (const auto& file : files_) list.push_back(file.first);
  return list;
}

const SuiteFile& SuiteReader::read(const std::string& given, const Location& asked_at) {
  std::string path = resolve_path(given, asked_at);
  if (!is_present(path)) {
    const std::string shipped = find_shipped(given, search_folders_);
    if (shipped.empty()) {
      throw InputError(asked_at, asked_at.line == 0
                                     ? "there is no such suite; check the path, or give a problem "
                                       "with -p"
                                     : fmt::format("include names {}, which does not exist; paths "
                                                   "are relative to this file",
                                                   path));
    }
    path = shipped;
  }
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  const auto [slot, is_new] = files_.try_emplace(error ? path : real.string());
  if (slot->second) return *slot->second;
  if (!is_new) {
    throw InputError(asked_at, fmt::format("include makes a cycle through {}, which would repeat "
                                           "without limit; remove this include",
                                           path));
  }
  if (depth_ > kIncludeDepthLimit) {
    throw InputError(asked_at, fmt::format("includes are past the depth limit of {}; include the "
                                           "files directly",
                                           kIncludeDepthLimit));
  }

  const NodePointer root = parse_yaml(read_text_file(path, kSuiteBytesLimit), {path, 1});
  if (root->kind == Kind::null) {
    throw InputError({path, 1}, "the suite is empty; list its problems under 'problems:'");
  }
  check_suite_keys(*root);
  auto file = std::make_unique<SuiteFile>();
  file->name = fs::path(path).stem();
  for (const Entry& entry : root->entries) read_section(entry, *file);
  if (const Entry* includes = root->find("include")) {
    ++depth_;
    for (const NodePointer& item : items_of(includes->value)) {
      file->includes.push_back(read_include(item));
    }
    --depth_;
  }
  slot->second = std::move(file);
  return *slot->second;
}

Include SuiteReader::read_include(const NodePointer& node) {
  Include include{.location = node->location};
  Entry path{"include", node, node->location};
  if (node->kind != Kind::scalar) {
    expect_map(*node, "include to list paths, or maps such as {file: a.yaml, set: {batch: 2}}",
               {"file", "name", "set"});
    if (node->find("file") == nullptr) {
      throw InputError(node->location, "include needs the key 'file': the suite's path");
    }
    path = *node->find("file");
    if (const Entry* name = node->find("name")) include.name = read_name(*name);
    if (const Entry* set = node->find("set")) {
      include.set = read_layer(*set->value, "set to be a map such as {batch: 2}");
    }
  }
  include.file = &read(scalar_text(path), path.location);
  return include;
}

}  // namespace assay
