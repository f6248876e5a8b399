// Moves lines of elements between memory and 32-bit lanes, touching no byte outside them, with one
// conversion each way for each data type.
#pragma once

#include <span>

#include "optimized/cpu/neon/vectors.h"
#include "problems/tensor/data_type.h"

namespace assay::optimized::neon {

struct Line {
  Index address = 0;
  Index size = 4;  // Of an element, in bytes.
  int count = 1;
  Index stride = 1;  // In elements; a load with 0 fills every lane with the one element.
};

// Each element's code, extended with zeros. Returns the quads that it filled.
std::span<Quad> load_codes(const Line& from, Quad* to);

// Each lane's low bytes.
void store_codes(const Line& to, const Quad* from);

// From codes to f32, or to s32 for an integer type.
void widen(DataType type, std::span<Quad> values);

// From f32 to codes, in the low bits. It rounds to nearest even, and saturates as the type does.
void narrow(DataType type, std::span<Quad> values);

// load_codes, then widen. 4-bit elements start a byte, and come in whole quads.
std::span<Quad> load_as_stored(DataType type, const Line& from, Quad* to);

// Moves each lane to one of its two neighbours in a narrower float type, the nearer more often.
// `first` and `stride` number the lanes within the output, which seeds the draw with the value.
void round_stochastically(DataType type, std::span<Quad> values, Index first, Index stride);

}  // namespace assay::optimized::neon
