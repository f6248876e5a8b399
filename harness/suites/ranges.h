// What a suite's `sweep:` section, or the command line, lets a sweep generate.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/case.h"

namespace assay {

// The values that one key may take: a problem's key, or `rank`, `threads`, `tier` or `extensions`.
struct Range {
  std::string key;
  std::vector<Value> choices;  // Empty: any whole number from `least` to `most`.
  Index least = 0, most = 0;
  Location location;
  Index multiple_of = 1;  // Of those whole numbers; `least` and `most` are such multiples.
};

// Of a size, or of a list of them.
bool admits(const Range& range, const Value& sizes);

// A key that has no range takes whatever the generator draws.
using Ranges = std::vector<Range>;

const Range* find_range(const Ranges& ranges, std::string_view key);

// Whether a range decides the key, itself or by another way to set the same thing.
bool is_narrowed(const Ranges& ranges, std::string_view key);

// Adds the range, in place of those that it replaces.
void narrow(Ranges& ranges, const Range& range);

struct SweepSpace {
  std::string suite;
  Ranges ranges;
  std::shared_ptr<const Expectations> expectations;
};

// From the values of a repeatable option, each of which may be several joined by commas.
Range listed_range(const std::string& key, const std::vector<std::string>& texts,
                   const Location& location);

struct Entry;

// From `key: value`, `key: [choices]` or `key: {min: 1, max: 8, multiple_of: 2}`. Throws
// InputError.
Range read_range(const Entry& entry);

// From a key with just this value, which may itself be a list.
Range fixed_range(const Entry& entry);

}  // namespace assay
