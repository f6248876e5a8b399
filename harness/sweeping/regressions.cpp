#include "harness/sweeping/regressions.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "harness/suites/files.h"
#include "harness/suites/suite.h"
#include "harness/suites/suite_limits.h"
#include "harness/suites/yaml.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Existing {
  std::string text;
  std::vector<Case> cases;
};

Existing read_existing(const std::string& path) {
  std::error_code ignored;
  Existing file{fs::exists(path, ignored) ? read_text_file(path, kSuiteBytesLimit) : ""};
  if (!file.text.empty() && !file.text.ends_with('\n')) file.text += '\n';
  if (parse_yaml(file.text, {path, 1})->kind == Node::Kind::null) {
    file.text += "version: 1\n";
  } else {
    file.cases = load_cases({.suites = {path}});
  }
  return file;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < text.size(); at += lines.back().size()) {
    lines.push_back(text.substr(at, text.find('\n', at) + 1 - at));
  }
  return lines;
}

// Puts the item after the last one of `problems`, at the same indentation.
std::vector<std::string> with_item(const std::string& text, const Node& root,
                                   const std::string& comment, const std::string& item) {
  std::vector<std::string> lines = lines_of(text);
  std::size_t end = lines.size();
  std::string indent = "  ";
  if (const Entry* problems = root.find("problems")) {
    const std::size_t key = problems->location.line - 1;
    if (const std::size_t brackets = lines[key].find(" []"); brackets != std::string::npos) {
      lines[key].erase(brackets, 3);
    }
    const std::size_t margin = lines[key].find_first_not_of(' ');
    end = key + 1;
    for (std::size_t at = end; at < lines.size(); ++at) {
      const std::size_t first = lines[at].find_first_not_of(' ');
      const bool is_item = lines[at][first] == '-' && !lines[at].starts_with("---");
      if (lines[at][first] == '#' || lines[at][first] == '\n') continue;
      if (first <= margin && !is_item) break;
      if (end == key + 1) indent = std::string(first, ' ');
      end = at + 1;
    }
  } else {
    lines.push_back("problems:\n");
    ++end;
  }
  lines.insert(lines.begin() + end, fmt::format("{0}# {1}\n{0}- {2}\n", indent, comment, item));
  return lines;
}

std::size_t problem_count(const Node& root) {
  return root.find("problems") != nullptr ? root.find("problems")->value->items.size() : 0;
}

// The new text, proved to be the old suite and one problem more.
std::string extended(const std::string& path, const std::string& text, const Case& subject,
                     const std::string& comment) {
  const NodePointer root = parse_yaml(text, {path, 1});

  // Defaults or a matrix would fill in the keys that the short form leaves out.
  std::string item = to_string(subject);
  if (root->find("defaults") != nullptr || root->find("matrix") != nullptr) {
    item = to_flow(full_fields(subject.problem).set("name", Value::of_text(subject.name)));
  }
  std::string result;
  for (const std::string& line : with_item(text, *root, comment, item)) result += line;
  try {
    if (problem_count(*parse_yaml(result, {path, 1})) == problem_count(*root) + 1) return result;
  } catch (const InputError&) {
    // That message would be about text that the user has never seen.
  }
  throw InputError({path},
                   "--save cannot add to this layout; write 'problems:' on a line of its "
                   "own with each problem after '- ', or save to a new file");
}

}  // namespace

void check_regression_suite(const std::string& path) {
  const fs::path folder = fs::path(path).has_parent_path() ? fs::path(path).parent_path() : ".";
  if (path.empty() || access(folder.c_str(), W_OK) != 0) {
    throw InputError({"--save"}, fmt::format("cannot write '{}'; name a file in a folder that "
                                             "exists and is writable",
                                             path));
  }
  extended(path, read_existing(path).text, {.problem = {.op = Op::gemm, .geometry = Gemm{}}}, "");
}

bool save_regression(const std::string& path, const Trial& failure, std::uint64_t seed) {
  const Existing file = read_existing(path);
  if (std::any_of(file.cases.begin(), file.cases.end(),
                  [&](const Case& known) { return known.problem == failure.subject.problem; })) {
    return false;
  }
  const Record& record = failure.record;
  std::string comment = fmt::format("{} ({}) with --backend {} --isa {} --threads {} --seed {}",
                                    name(record.status), record.check, failure.target.backend,
                                    failure.target.isa, failure.target.threads, seed);
  if (!failure.target.schedule.empty()) comment += " --schedule " + failure.target.schedule;
  Case subject = failure.subject;
  subject.name = fmt::format("seed-{}-{}", seed, subject.name);
  std::string text = file.text;
  for (const Predecessor& earlier : failure.target.after) {
    text = extended(path, text, {.name = "before-" + subject.name, .problem = earlier.problem},
                    "must run before the next, in one process: use --jobs 1");
  }
  replace_file(path, {extended(path, text, subject, printable(comment))});
  return true;
}

}  // namespace assay
