// The written form of records: one JSON object on one line, without the line end.
#pragma once

#include <string>

#include "reports/records/record.h"

namespace assay {

// Bytes that are not UTF-8 become U+FFFD. JSON has no NaN or infinity: they are written as the
// strings "nan", "inf" and "-inf".
std::string to_json(const Value& value);
std::string to_json(const RunHeader& header);
std::string to_json(const Record& record);

}  // namespace assay
