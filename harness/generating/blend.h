// The problem between an accepted one and a drawn one that keeps most of the drawn.
#pragma once

#include <optional>
#include <string_view>

#include "harness/generating/acceptance.h"

namespace assay {

// The two have the same operator, direction and rank. Nothing if the anchor is declined after all.
std::optional<Problem> blend(const Problem& anchor, const Problem& drawn, const Ranges& ranges,
                             const Accepts& accepts);

bool is_extent(std::string_view key);   // A size that a kernel may want in multiples.
bool is_storage(std::string_view key);  // A leading dimension or a batch stride.

Value rounded_up(Value sizes, Index multiple);  // A number, or each of a list.

// Fields with their channels counted for each group, so that each size can change alone; and back.
Value per_group(Value fields);
Value in_totals(Value fields);

// Whether the ranges let the key have this size, among fields that count channels for each group.
bool allows(const Ranges& ranges, std::string_view key, const Value& size, const Value& fields);

}  // namespace assay
