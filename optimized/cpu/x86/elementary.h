// Elementary functions on a vector of f32, each within a few units in the last place. They work in
// place on `x`, and overwrite the other registers that they are given.
#pragma once

#include <initializer_list>

#include "optimized/cpu/x86/assembler.h"

namespace assay::optimized {

// By Horner's rule, from the highest power down.
void polynomial(Assembler& code, const Vector& result, const Vector& x,
                std::initializer_list<double> coefficients);

// Over the whole range of f32, subnormal results included.
void exponential(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1);

// For a term of a sum with 1: it is 0 below 2^-126, and infinite from 2^127.5.
void short_exponential(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1);

// Keeps its relative accuracy near 0. Only for x <= 0.
void exponential_less_one(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1);

void logarithm(Assembler& code, const Vector& x, const Scratch& scratch);

// log(1 + x), for x from 0 to 1.
void logarithm_of_one_plus(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1);

void power(Assembler& code, const Vector& x, float exponent, const Scratch& scratch);

}  // namespace assay::optimized
