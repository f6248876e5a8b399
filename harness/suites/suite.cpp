#include "harness/suites/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "harness/suites/expansion.h"
#include "harness/suites/filter.h"
#include "harness/suites/keys.h"
#include "harness/suites/suite_file.h"
#include "harness/suites/suite_limits.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

// What the files that include a suite, and the command line, add to it.
struct Scope {
  std::string name;
  std::vector<const Layer*> matrices, sets;  // Weakest first.
  std::shared_ptr<const Expectations> expectations;
};

using Visit = std::function<void(const SuiteFile&, const Scope&)>;

void add_rules(Scope& scope, const Expectations& more) {
  if (std::all_of(kRuleLists.begin(), kRuleLists.end(),
                  [&](auto rules) { return (more.*rules).empty(); }))
    return;
  Expectations all = more;
  if (scope.expectations) {
    for (const auto rules : kRuleLists) {
      const std::vector<CaseRule>& outer = *scope.expectations.*rules;
      (all.*rules).insert((all.*rules).end(), outer.begin(), outer.end());
    }
  }
  scope.expectations = std::make_shared<const Expectations>(std::move(all));
}

Layer read_setting(const std::string& text) {
  const Location location{"--set"};
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError(location,
                     fmt::format("'{}' has no '='; write KEY=VALUE, as in batch=4", text));
  }
  const std::string key = split(text, '=')[0], value = text.substr(equals + 1);
  const bool is_text = key == "name" || key == "data";
  const NodePointer node =
      is_text ? std::make_shared<const Node>(
                    Node{.kind = Node::Kind::scalar, .text = value, .location = location})
              : parse_yaml(value, location);
  return {{key, node, location}};
}

// Takes a line copied from a suite with its dash, and a map without its braces.
NodePointer read_problem(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n-");
  const std::string rest = first == std::string::npos ? "" : text.substr(first);
  const bool is_bare = !rest.starts_with('{') && rest.find('\n') == std::string::npos;
  NodePointer node = parse_yaml(is_bare ? "{" + rest + "}" : rest, {"-p"});
  read_layer(*node, "a problem such as '{op: gemm, m: 2, n: 3, k: 4}'");
  return node;
}

// Everything that a selection names, read and checked for form.
class Sources {
 public:
  Sources(const Selection& selection, const std::vector<std::string_view>& more_keys)
      : reader_(selection.search_folders) {
    for (const std::string& text : selection.settings) {
      settings_.push_back(read_setting(text));
      const Node map{.kind = Node::Kind::map, .entries = settings_.back()};
      expect_map(map, "", problem_keys(more_keys));
      to_value(*map.entries[0].value, map.entries[0].key);
    }
    for (const Layer& setting : settings_) scope_.sets.push_back(&setting);
    for (const std::string& path : selection.suites) {
      files_.push_back(&reader_.read(path));
      if (files_.back()->has_only_rules()) add_rules(scope_, files_.back()->expectations);
    }
    for (const std::string& text : selection.problems)
      loose_.problems.push_back(read_problem(text));
    files_.push_back(&loose_);
  }

  const Scope& scope() const { return scope_; }
  std::vector<std::string> paths() const { return reader_.paths(); }

  // A file's includes come before its own problems.
  void for_each_file(const Visit& visit) const {
    Index includes = 0;
    for (const SuiteFile* file : files_) walk(*file, scope_, 0, includes, visit);
  }

 private:
  static void walk(const SuiteFile& file, Scope scope, std::size_t depth, Index& includes,
                   const Visit& visit) {
    add_rules(scope, file.expectations);
    for (const Include& include : file.includes) {
      if (include.file->has_only_rules()) add_rules(scope, include.file->expectations);
    }
    for (const Include& include : file.includes) {
      if (++includes > kIncludeCountLimit || depth >= kIncludeDepthLimit) {
        throw InputError(include.location,
                         fmt::format("includes are past the limit of {} in all, or of {} deep; "
                                     "include each file fewer times",
                                     kIncludeCountLimit, kIncludeDepthLimit));
      }
      Scope inner = scope;
      if (inner.name.empty()) inner.name = include.name;
      inner.matrices.push_back(&file.matrix);
      inner.sets.insert(inner.sets.begin(), &include.set);
      walk(*include.file, std::move(inner), depth + 1, includes, visit);
    }
    if (scope.name.empty()) scope.name = file.name;
    visit(file, scope);
  }

  SuiteReader reader_;
  std::vector<Layer> settings_;
  Scope scope_;
  SuiteFile loose_;  // The problems of -p.
  std::vector<const SuiteFile*> files_;
};

Settings settings_of(const Node& problem, const SuiteFile& file, const Scope& scope) {
  Settings settings;
  lay_over(settings, file.defaults, Source::defaults);
  for (const Layer* matrix : scope.matrices) lay_over(settings, *matrix, Source::outer_matrix);
  lay_over(settings, file.matrix, Source::matrix);
  lay_over(settings, problem.entries, Source::problem);
  for (const Layer* set : scope.sets) lay_over(settings, *set, Source::set);
  return settings;
}

// Counting is quick, so a refusal comes before any of the work.
void check_case_count(const Sources& sources) {
  Index total = 0;
  sources.for_each_file([&](const SuiteFile& file, const Scope& scope) {
    for (const NodePointer& problem : file.problems) {
      total += combination_count(settings_of(*problem, file, scope));
      if (total <= kCaseLimit) continue;
      throw InputError(problem->location,
                       fmt::format("matrix and include expand past the limit of {} cases; list "
                                   "fewer values, or draw from them with a sweep",
                                   kCaseLimit));
    }
  });
}

SweepSpace space_of(Ranges ranges, const Scope& scope) {
  for (const Layer* set : scope.sets) {
    for (const Entry& entry : *set) {
      const Field* field = find_field(entry.key);
      if (entry.key == "name" || entry.key == "count" || entry.key == "data") continue;

      // Where a problem would read a list as one value, so does a sweep.
      const bool is_one_value =
          field != nullptr && (field->kind == FieldKind::post_ops ||
                               (field->kind == FieldKind::axes && !entry.value->items.empty()));
      narrow(ranges, is_one_value ? fixed_range(entry) : read_range(entry));
    }
  }
  return {scope.name, std::move(ranges), scope.expectations};
}

}  // namespace

std::vector<Case> load_cases(const Selection& selection) {
  const Filter filter = make_filter(selection.filter);
  const Sources sources(selection, {"name", "count", "data"});
  check_case_count(sources);
  Expander expander([&](const Case& subject) { return filter(subject.suite, subject.name); });
  sources.for_each_file([&](const SuiteFile& file, const Scope& scope) {
    for (const NodePointer& problem : file.problems) {
      expander.expand(
          {.suite = scope.name, .location = problem->location, .expectations = scope.expectations},
          settings_of(*problem, file, scope));
    }
  });
  return expander.finish();
}

std::set<std::string> input_files(const Selection& selection) {
  const Sources sources(selection,
                        {"name", "count", "data", "rank", "threads", "tier", "extensions"});
  const std::vector<std::string> suites = sources.paths();
  std::set<std::string> files(suites.begin(), suites.end());
  const auto add_data = [&files](const Layer& layer) {
    for (const Entry& entry : layer) {
      if (entry.key != "data") continue;
      for (const NodePointer& choice : items_of(entry.value))
        files.insert(resolve_path(choice->text, entry.location));
    }
  };
  sources.for_each_file([&](const SuiteFile& file, const Scope& scope) {
    add_data(file.defaults);
    add_data(file.matrix);
    for (const Layer* set : scope.sets) add_data(*set);
    for (const NodePointer& problem : file.problems) add_data(problem->entries);
  });
  return files;
}

std::vector<SweepSpace> load_sweeps(const Selection& selection) {
  const Filter filter = make_filter(selection.filter);
  const Sources sources(selection, {"rank", "threads", "tier", "extensions"});
  std::vector<SweepSpace> spaces;
  const Node* unused_problem = nullptr;
  bool any_section = false;
  sources.for_each_file([&](const SuiteFile& file, const Scope& scope) {
    if (!file.problems.empty() && unused_problem == nullptr)
      unused_problem = file.problems[0].get();
    any_section = any_section || file.sweep.has_value();
    if (file.sweep && filter(scope.name, "")) spaces.push_back(space_of(*file.sweep, scope));
  });
  if (any_section) return spaces;
  if (unused_problem != nullptr) {
    throw InputError(unused_problem->location,
                     "there are problems here but no 'sweep:' section; add one, or run them with "
                     "`assay check`");
  }
  if (!selection.filter.empty()) {
    throw InputError({"--filter"},
                     "it chooses among suites that have a 'sweep:' section, and none is named; "
                     "narrow the sweep with --op or --set");
  }
  return {space_of({}, sources.scope())};
}

}  // namespace assay
