// The options that are in force at some point of a benchdnn batch, and the primitives that they
// make of a descriptor: one for each combination of their lists.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/importing/collection.h"
#include "harness/importing/onednn/descriptor.h"

namespace assay::importing {

// Only the options that are set, and that bear on the problem. Values are in lower case.
using BenchdnnOptions = std::map<std::string, std::vector<std::string>>;

// Takes --key=value. Throws Malformed.
void set_option(BenchdnnOptions& options, std::string_view key, std::string_view value);

Index combination_count(const BenchdnnOptions& options);

// Throws Malformed.
void add_combinations(Op op, const BenchdnnOptions& options, const Descriptor& descriptor,
                      const Location& location, Collection& collection);

}  // namespace assay::importing
