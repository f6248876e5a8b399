// page.html with its style, its scripts and the charting library, put together by Embed.cmake.
#pragma once

#include <string_view>

namespace assay {

// It has the slots {{title}}, {{opening}} and {{data}}, in that order.
std::string_view page_template();

bool page_has_charts();

}  // namespace assay
