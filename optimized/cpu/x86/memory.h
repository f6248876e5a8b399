// Moves elements between memory and 32-bit lanes, touching no byte outside them.
#pragma once

#include "optimized/cpu/x86/assembler.h"

namespace assay::optimized {

// Up to a vector's worth of elements. A stride other than 0 or 1 overwrites rax.
struct Elements {
  RegExp address;
  Index size = 4;  // Of one, in bytes.
  int count = 1;
  Index stride = 1;  // In elements; 0 fills every lane with the one element.

  bool fill(const Assembler& code) const { return count == code.lanes() && stride == 1; }
};

// Packs the elements into the low bytes of the register; those past `count` are zero. Only a
// strided load of over 16 bytes uses `scratch`.
void load_packed(Assembler& code, const Vector& target, const Elements& from,
                 const Vector& scratch);

// The reverse. It may overwrite `packed`.
void store_packed(Assembler& code, const Elements& to, const Vector& packed);

enum class Extend { with_zeros, with_sign };

// One element in each lane.
void load_widened(Assembler& code, const Vector& target, const Elements& from, Extend extend,
                  const Vector& scratch);

// Stores each lane's low bytes. Overwrites `lanes`.
void store_truncated(Assembler& code, const Elements& to, const Vector& lanes,
                     const Vector& scratch);

}  // namespace assay::optimized
