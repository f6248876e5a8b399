// Other tools' command lines, as logs print them and scripts hold them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay::importing {

using Words = std::vector<std::string>;

// The line from the name of the program on, where that stands as a word, or ends a path. In
// backticks, it ends with them.
std::optional<std::string_view> from_program(std::string_view line, std::string_view program);

// The arguments of each run of the program in a shell line, with quotes and redirections removed.
// The first command may lack the program's name.
std::vector<Words> runs_of(std::string_view program, std::string_view line);

bool is_flag(std::string_view word);  // And not a negative number, or a rule of hyphens.

// The flags of a call without their values, each followed by a space: "-n -c ".
std::string flags_of(std::string_view call);

// A logger opens each call with the same flags, and gives the flag `last` when all that matters has
// been said. Whether the call agrees with `opening` as far as both go, and lacks `last`. Flags are
// spelt as by flags_of.
bool stops_before(std::string_view call, std::string_view opening, std::string_view last);

// Named values from flags or from YAML. The readers throw Malformed.
class Arguments {
 public:
  void set(const std::string& key, const std::string& value) { values_[key].push_back(value); }
  bool has(std::string_view key) const { return values_.contains(key); }
  std::size_t repeats(std::string_view key) const;

  // Only the `index`th use of each key that is given `count` times, and the last of any other.
  Arguments nth(std::size_t index, std::size_t count) const;
  Arguments over(const Arguments& defaults) const;

  // The last use wins. Text is in lower case.
  std::string text(std::string_view key, std::string_view fallback = "") const;
  Index size(std::string_view key, Index fallback) const;
  float number(std::string_view key, float fallback) const;
  bool is_on(std::string_view key) const;  // Given, and not as a zero, false or none.

 private:
  std::map<std::string, Words, std::less<>> values_;
};

// Flags are listed as "name" or "name/alias/alias", with spaces between; an alias of one letter is
// written with one dash.
struct FlagList {
  std::string_view with_value, without_value;
};

// Throws Malformed for an unknown flag, which could mean anything.
Arguments read_flags(const Words& words, std::size_t first, const FlagList& flags);

// Whether any word is a listed flag, or is one without its hyphens before a number. That tells a
// damaged command from a sentence that names the program.
bool has_flag(const Words& words, const FlagList& flags);

// The listed name that the spelling stands for.
std::optional<std::string_view> find_flag(std::string_view list, std::string_view spelling);
std::string suggest_flag(const FlagList& flags, std::string_view spelling);

}  // namespace assay::importing
