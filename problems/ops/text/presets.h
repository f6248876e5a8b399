// The well-known quantised formats, each a word for a gemm's or an ip's dtype, scales and zero
// points.
#pragma once

#include "problems/ops/text/field_table.h"

namespace assay {

// It comes before the keys that it sets, so that a problem's own take precedence, role by role.
FieldRow preset_row();

}  // namespace assay
