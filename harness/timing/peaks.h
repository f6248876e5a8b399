// What this machine can do at best. It is measured, since a virtual machine or a power limit makes
// a data sheet wrong.
#pragma once

#include <string_view>

namespace assay {

// f32 operations a second, from independent multiply-adds in registers, on the widest vectors that
// a native ISA allows. `portable` is held to the same figure as `avx2` or `neon`. The best of some
// trials of 4 ms each.
double measure_arithmetic_peak(std::string_view isa, int threads, int trials);

// Bytes a second, reading a buffer that is too large for the caches.
double measure_memory_peak(int threads);

}  // namespace assay
