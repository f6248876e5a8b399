#include "harness/suites/filter.h"

#include <fmt/core.h>

#include <regex>

#include "harness/suites/input_error.h"

namespace assay {
namespace {

// The default matcher backtracks, which takes for ever on a pattern such as (.*)*x.
#ifdef __GLIBCXX__
constexpr auto kSyntax = std::regex::ECMAScript | std::regex_constants::__polynomial;
#else
constexpr auto kSyntax = std::regex::ECMAScript;
#endif

}  // namespace

Filter make_filter(const std::string& pattern) {
  if (pattern.empty()) return [](const std::string&, const std::string&) { return true; };
  try {
    return
        [regex = std::regex(pattern, kSyntax)](const std::string& suite, const std::string& name) {
          return std::regex_search(suite, regex) || std::regex_search(name, regex) ||
                 std::regex_search(suite + "/" + name, regex);
        };
  } catch (const std::regex_error&) {
    throw InputError({"--filter"}, fmt::format("'{}' is not a regular expression; write .* for "
                                               "any text, and \\ before a literal bracket",
                                               pattern));
  }
}

}  // namespace assay
