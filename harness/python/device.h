// A GPU, through its vendor's driver functions. They are looked up at run time, so the streams and
// the memory belong to the same context as the Python framework's, and Assay needs no toolchain.
#pragma once

#include <string>

#include "assay/plugin.h"

namespace assay::python {

// Both throw std::runtime_error where the library or one of its functions is missing.
const AssayDevice* cuda_device();

// A framework brings its own HIP runtime: `library` is one that links it.
const AssayDevice* hip_device(const std::string& library, const std::string& isa);

}  // namespace assay::python
