// The part of inputs/suite.schema.json that describes a problem, made from the field tables.
#pragma once

#include <string>

namespace assay {

// The schema's text, with those of its `definitions` that the tables decide made afresh.
std::string refreshed_schema(const std::string& schema);

}  // namespace assay
