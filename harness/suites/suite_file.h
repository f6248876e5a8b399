// A suite file as written, with its includes read: checked for form, but not yet expanded.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/suites/case.h"
#include "harness/suites/ranges.h"
#include "harness/suites/yaml.h"

namespace assay {

// Keys of a case, from one source: defaults, a matrix, a problem, or a `set`.
using Layer = std::vector<Entry>;

struct SuiteFile;

struct Include {
  const SuiteFile* file = nullptr;
  std::string name;
  Layer set;
  Location location;
};

struct SuiteFile {
  std::string name;
  std::vector<Include> includes;
  Layer defaults, matrix;
  std::vector<NodePointer> problems;
  Expectations expectations;
  std::optional<Ranges> sweep;

  // Such a file lends its rules to whatever includes it, or stands beside it on the command line.
  bool has_only_rules() const { return includes.empty() && problems.empty() && !sweep; }
};

// Checks that the node is a map of a case's keys, each with a value. `what` is for the message.
const Layer& read_layer(const Node& node, std::string_view what);

// Reads each file once, and owns them all.
class SuiteReader {
 public:
  // A path that does not exist is looked for in these, by name.
  explicit SuiteReader(std::vector<std::string> search_folders);

  const SuiteFile& read(const std::string& path);

  std::vector<std::string> paths() const;  // Of all that were read.

 private:
  const SuiteFile& read(const std::string& path, const Location& asked_at);
  Include read_include(const NodePointer& node);

  std::vector<std::string> search_folders_;
  std::map<std::string, std::unique_ptr<SuiteFile>> files_;  // Null while it is being read.
  std::size_t depth_ = 0;
};

// A path that was written at `location`, made usable from the working directory.
std::string resolve_path(const std::string& path, const Location& location);

const std::string& read_name(const Entry& entry);

const std::vector<std::string_view>& suite_keys();

}  // namespace assay
