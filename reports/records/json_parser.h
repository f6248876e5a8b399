// JSON text to a Value. Numbers keep their text, so that nothing is rounded on the way.
#pragma once

#include <optional>
#include <string_view>

#include "problems/ops/value.h"

namespace assay {

// Nothing where the text is not one whole JSON value. A null counts as absent.
std::optional<Value> parse_json(std::string_view text);

}  // namespace assay
