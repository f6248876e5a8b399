// The dequantisation and the epilogue of one element in plain C++, for the portable algorithm.
#pragma once

#include <cstdint>

#include "optimized/lowering/contraction.h"
#include "optimized/lowering/epilogue.h"
#include "optimized/lowering/factor.h"

namespace assay::optimized {

double load_operand(const Operand& operand, void* const* tensors, const Offsets& at);

// `sides` is the element's packed coordinates.
double dequantise(const Factor& factor, void* const* tensors, double stored, Index sides);

// Applies the epilogue to a sum, and stores it.
void finish_element(const Epilogue& epilogue, void* const* tensors, const Offsets& at, float sum);
void finish_element(const Epilogue& epilogue, void* const* tensors, const Offsets& at,
                    std::uint32_t wrapped_sum);

}  // namespace assay::optimized
