// Each kernel is an object that holds its specification, and takes the arguments of its Kernel.
#pragma once

#include <memory>

#include "optimized/cpu/target/kernels.h"

namespace assay::optimized::neon {

std::unique_ptr<InterpretedKernel> make_kernel(const TileSpec& spec);
std::unique_ptr<InterpretedKernel> make_kernel(const CopySpec& spec);
std::unique_ptr<InterpretedKernel> make_kernel(const DequantiseSpec& spec);

}  // namespace assay::optimized::neon
