// Turns one written problem into its cases: lays its layers over one another, and takes each
// combination of the matrix keys that are left.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/suites/case.h"
#include "harness/suites/suite_file.h"

namespace assay {

enum class Source {
  defaults,
  outer_matrix,  // Of a file that includes the problem's.
  matrix,
  problem,
  set
};

struct Setting {
  std::string_view key;  // The entry's, unless it is a `pad` that is left with one end.
  const Entry* entry = nullptr;
  const Node* value = nullptr;  // Null for a matrix key, until one of its values is chosen.
  Source source = Source::problem;
};

using Settings = std::vector<Setting>;

void lay_over(Settings& settings, const Layer& stronger, Source source);

// At most this many cases; saturates far above any limit.
Index combination_count(const Settings& settings);

class Expander {
 public:
  // Cases that `is_wanted` turns down are not even parsed.
  explicit Expander(std::function<bool(const Case&)> is_wanted)
      : is_wanted_(std::move(is_wanted)) {}

  // `base` has the suite, the location and the expectations.
  void expand(const Case& base, const Settings& settings);

  // Throws for a default or a matrix value that suited no problem at all: it must be a mistake.
  std::vector<Case> finish();

 private:
  void choose(const Case& base, Settings settings);
  void add_case(Case subject, const Settings& settings);
  void drop_foreign_keys(Settings& settings);
  void note(const Node* value, const std::optional<InputError>& why_unused);

  std::function<bool(const Case&)> is_wanted_;
  std::vector<Case> cases_;
  std::optional<InputError> passed_over_;  // The first combination that the problem could not take.

  // Why a value has not been used yet, or nothing once it has; with the order of first sight.
  std::map<const Node*, std::optional<InputError>> unused_;
  std::vector<const Node*> seen_;
  bool filtered_ = false;
};

}  // namespace assay
