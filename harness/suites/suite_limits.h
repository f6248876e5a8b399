// Bounds on what a suite may ask of the reader, far above real use. docs/suites.md lists them.
#pragma once

#include <cstddef>

#include "problems/tensor/index.h"

namespace assay {

inline constexpr Index kSuiteBytesLimit = Index{16} << 20;
inline constexpr int kNestingLimit = 32;
inline constexpr Index kBracketedValuesLimit = 1'000'000;  // Inside one outermost [ ] or { }.
inline constexpr Index kAliasExpansionLimit = 10'000'000;  // Values that one file's aliases add.
inline constexpr std::size_t kIncludeDepthLimit = 32;
inline constexpr Index kIncludeCountLimit = 100'000;
inline constexpr Index kCaseLimit = 1'000'000;
inline constexpr std::size_t kNameBytesLimit = 1000;
inline constexpr Index kValueWeightLimit = 1000;  // Values under one key of a problem.

}  // namespace assay
