// For peers that cannot be held to an ISA, and must say when that matters.
#pragma once

#include <string_view>

#include "optimized/cpu/machine/isa.h"

namespace assay {

// Whether this CPU has instructions that such a library would use and the cap forbids.
inline bool cpu_exceeds(std::string_view isa) {
  using enum optimized::Feature;
  return isa == "portable" || (isa.starts_with("avx2") && cpu_has(avx512)) ||
         (isa == "avx2" && cpu_has(avx_vnni)) || (isa == "avx512_core" && cpu_has(avx512_vnni));
}

}  // namespace assay
