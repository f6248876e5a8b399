// One load and one store conversion for each data type.
#pragma once

#include "optimized/cpu/x86/memory.h"

namespace assay::optimized {

// Floats arrive as f32 and integers as s32. Only floats of 8 bits or fewer, and strided loads, use
// the two scratch registers. 4-bit elements start a byte, and a whole vector of them is read.
void load_as_stored(Assembler& code, const Vector& target, DataType type, const Elements& from,
                    const Vector& scratch0, const Vector& scratch1);

// From a 4-bit element in the top bits of each lane. Only a float uses `scratch`.
void widen_nibbles(Assembler& code, DataType type, const Vector& x, const Vector& scratch);

// As load_as_stored, and then integers become f32 too.
void load_as_float(Assembler& code, const Vector& target, DataType type, const Elements& from,
                   const Vector& scratch0, const Vector& scratch1);

// Rounds f32 lanes to nearest even, saturates as the type does, and stores. Overwrites `value`.
void store_float(Assembler& code, DataType type, const Elements& to, const Vector& value,
                 const Scratch& scratch);

// Rounds likewise to bf16 or f16, and leaves each code in the low half of its lane.
void narrow_in_lanes(Assembler& code, DataType type, const Vector& value, const Scratch& scratch);

// Stores 16 neighbouring u8 or s8 elements from two 256-bit vectors, in fewer instructions.
void store_sixteen_bytes(Assembler& code, DataType type, const RegExp& address, const Vector& first,
                         const Vector& second);

// Moves each lane to one of its two neighbours in a narrower float type, the nearer more often.
// `places` numbers the lanes within the output, and seeds the draw together with the value.
void round_stochastically(Assembler& code, DataType type, const Vector& value, const Vector& places,
                          const Vector& scratch);

}  // namespace assay::optimized
