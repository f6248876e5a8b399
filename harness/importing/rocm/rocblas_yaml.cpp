// The YAML of rocBLAS and hipBLASLt: logs, with one call a line, and rocBLAS's test files, where
// lists and ranges multiply.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "harness/importing/formats.h"
#include "harness/importing/import_limits.h"
#include "harness/importing/rocm/rocblas.h"
#include "harness/suites/suite_limits.h"
#include "harness/suites/yaml.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

using Kind = Node::Kind;
using Entries = std::vector<Entry>;

// Logs carry run-control keys that come and go between releases, so an unknown key is no error;
// but a slip in a key that we do read would change the problem.
Arguments arguments_of(const Entries& entries, std::vector<std::string>& notes) {
  Arguments arguments;
  for (const Entry& entry : entries) {
    auto key = find_flag(kBlasFlags.with_value, entry.key);
    if (!key) key = find_flag(kBlasFlags.without_value, entry.key);
    if (key && entry.value->kind == Kind::scalar) {
      arguments.set(std::string(*key), entry.value->text);
    } else if (key && entry.value->kind != Kind::null) {
      throw Malformed(excerpt(entry.key) + " must be one value");
    } else if (!key && !is_one_of(lower_case(entry.value->text), " 0 false none")) {
      notes.push_back(fmt::format("the unknown key {} is ignored{}", excerpt(entry.key),
                                  suggest_flag(kBlasFlags, entry.key)));
    }
  }
  return arguments;
}

void add_logged(const Node& node, const Location& location, Collection& collection) {
  std::vector<std::string> notes;
  const Arguments arguments = arguments_of(node.entries, notes);
  std::optional<Draft> draft = blas_draft(arguments, BlasSource::log);
  if (!draft) return;
  for (const char* key : {"m", "n", "k"}) {
    if (!arguments.has(key)) throw Malformed("M, N or K is missing");
  }
  draft->count = arguments.size("call_count", 1);
  draft->notes.insert(draft->notes.end(), notes.begin(), notes.end());
  if (draft->count > 0) collection.add(std::move(*draft), location);
}

std::optional<Call> find_call(std::string_view line) {
  const std::size_t brace = line.find('{');
  if (brace == line.npos || !contains(line, "function") || !contains(line.substr(0, brace), "-") ||
      !(contains(line, "gemm") || contains(line, "matmul"))) {
    return std::nullopt;
  }
  line.remove_prefix(brace);
  if (const std::size_t close = line.rfind('}'); close != line.npos)
    line = line.substr(0, close + 1);

  // Where the count is the last key, as in every real log, it is taken out here.
  constexpr std::string_view kCount = ", call_count: ";
  const std::size_t at = line.find(kCount), digits = at + kCount.size();
  if (at != line.npos && line.ends_with('}') && line.find("call_count") == at + 2) {
    const std::size_t end = line.find_first_not_of("0123456789", digits);
    if (end > digits && end - digits <= 12 && without_indent(line.substr(end)) == "}") {
      return Call{.text = std::string(line.substr(0, at)) + "}",
                  .count = read_size("call_count", line.substr(digits, end - digits)),
                  .is_closed = true};
    }
  }
  return Call{.text = std::string(line), .is_closed = line.ends_with('}')};
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  if (!call.ends_with('}')) throw Malformed("the line is cut short");
  const NodePointer node = parse_yaml(std::string(call), location);
  if (node->find("function") || node->find("rocblas_function"))
    add_logged(*node, location, collection);
}

// An include is spliced in as text, so that anchors cross files. Sections then repeat, so each
// gets a number.
void splice(LineReader& lines, IncludeBudget& budget, std::string& text) {
  for (std::string line; lines.next(line);) {
    budget.spend(line, lines.location());
    if (line.starts_with("include:")) {
      const std::string name = split(line.substr(0, line.find('#')), ':').back();
      const std::string path = std::filesystem::path(lines.location().file).parent_path() / name;
      if (!std::filesystem::is_regular_file(path)) {
        throw InputError(lines.location(),
                         fmt::format("there is no file {} beside this one", excerpt(name)));
      }
      budget.enter(path, lines.location());
      LineReader included(path == "-" ? "./-" : path);
      splice(included, budget, text);
      budget.leave();
      continue;
    }
    if (line.starts_with("---") || line.starts_with("...")) line.clear();
    const std::size_t colon = line.find(':');
    if (colon != line.npos && std::isupper(static_cast<unsigned char>(line[0])) != 0) {
      line.insert(colon, fmt::format("/{}", text.size()));
    }
    text += line + '\n';
    if (std::ssize(text) <= kSuiteBytesLimit) continue;
    throw InputError(lines.location(), fmt::format("the file is over the size limit of {} MiB",
                                                   kSuiteBytesLimit >> 20));
  }
}

NodePointer scalar(std::string text) {
  return std::make_shared<const Node>(Node{.kind = Kind::scalar, .text = std::move(text)});
}

// FIRST..LAST[..STEP]
void for_each_in_range(std::string text, const std::function<void(const NodePointer&)>& visit) {
  for (std::size_t at = 0; (at = text.find("..", at)) != text.npos;) text.replace(at, 2, ":");
  const std::vector<std::string> parts = split(text, ':');
  const Index first = read_size("a range's start", parts[0]), last = read_size("its end", parts[1]);
  const Index step = parts.size() > 2 ? read_size("its step", parts[2]) : 1;
  if (step == 0) throw Malformed("a range has a step of 0");
  for (Index number = first; number <= last; number += step) visit(scalar(std::to_string(number)));
}

// Calls `visit` with each combination of a test's lists. A map's keys vary together.
class TestExpander {
 public:
  explicit TestExpander(std::function<void(const Entries&)> visit) : visit_(std::move(visit)) {}

  void expand(const Node& test) {
    pending_.assign(test.entries.rbegin(), test.entries.rend());
    choose();
  }

 private:
  void choose() {
    constexpr std::size_t kKeysLimit = 256;
    if (chosen_.size() + pending_.size() + depth_ > kKeysLimit || ++steps_ > kChoiceLimit) {
      throw Malformed(fmt::format("the lists multiply past the limit of {} choices, or of {} keys",
                                  kChoiceLimit, kKeysLimit));
    }
    if (pending_.empty()) return visit_(chosen_);
    const Entry entry = std::move(pending_.back());
    pending_.pop_back();
    ++depth_;
    const std::size_t mark = pending_.size();
    const auto with = [&](const Entries& more) {
      pending_.insert(pending_.end(), more.rbegin(), more.rend());
      choose();
      pending_.resize(mark);
    };
    const Node& value = *entry.value;
    const bool is_range = value.text.find_first_of("0123456789") == 0 && contains(value.text, "..");
    const auto with_item = [&](const NodePointer& item) { with({{entry.key, item}}); };
    if (is_range) {
      for_each_in_range(value.text, with_item);
    } else if (value.kind == Kind::list) {
      for (const NodePointer& item : value.items) with_item(item);
    } else if (value.kind == Kind::map && entry.key == "function") {
      for (const Entry& use : value.entries)
        with({{"function", scalar(use.key)}, {"precision", use.value}});
    } else if (value.kind == Kind::map) {
      with(value.entries);
    } else {
      chosen_.push_back({entry.key, entry.value});
      choose();
      chosen_.pop_back();
    }
    --depth_;
    pending_.push_back(entry);
  }

  std::function<void(const Entries&)> visit_;
  Entries chosen_, pending_;
  std::size_t depth_ = 0;
  Index steps_ = 0;
};

void read_tests(const Node& root, Collection& collection) {
  Entries defaults;
  std::vector<NodePointer> tests;
  for (const Entry& section : root.entries) {
    const Node& body = *section.value;
    if (section.key.starts_with("Tests/"))
      tests.insert(tests.end(), body.items.begin(), body.items.end());
    if (!section.key.starts_with("Defaults/")) continue;
    defaults.insert(defaults.end(), body.entries.begin(), body.entries.end());
  }
  std::vector<std::string> unused_notes;
  const Arguments usual = arguments_of(defaults, unused_notes);

  Location location;
  const auto add = [&](const Entries& entries) {
    Collection::redeem(
        collection.record(
            location,
            [&] {
              std::vector<std::string> notes;  // Test files are full of keys for the test program.
              const Arguments arguments = arguments_of(entries, notes).over(usual);
              std::optional<Draft> draft = blas_draft(arguments, BlasSource::test_file);
              if (!draft) return;
              draft->name = arguments.text("name");
              collection.add(std::move(*draft), location);
            }),
        1);
  };
  // The first pass only counts, so that too many combinations are refused early.
  for (TestExpander expander : {TestExpander([](const Entries&) {}), TestExpander(add)}) {
    for (const NodePointer& test : tests) {
      location = test->location;
      expander.expand(*test);
    }
  }
}

}  // namespace

LineFormat rocblas_log_lines() { return {find_call, read_call}; }

void read_rocblas_document(LineReader& lines, Collection& collection) {
  const bool has_includes = contains(lines.head(), "include:");
  const Location origin{
      lines.location().file + (has_includes ? ", with its includes in place" : ""), 1};
  IncludeBudget budget;
  std::string text;
  splice(lines, budget, text);
  collection.files.insert(budget.paths().begin(), budget.paths().end());
  const NodePointer root = parse_yaml(text, origin);
  for (const NodePointer& call : root->items) {
    const auto add = [&] { add_logged(*call, call->location, collection); };
    Collection::redeem(collection.record(call->location, add), 1);
  }
  try {
    read_tests(*root, collection);
  } catch (const Malformed& error) {
    throw InputError({lines.location().file}, error.what());
  }
}

}  // namespace assay::importing
