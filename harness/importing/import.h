// Reads other tools' files into a collection, and tells their format where it is not given.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/importing/collection.h"
#include "harness/importing/formats.h"

namespace assay::importing {

enum class Format {
  automatic,
  benchdnn_conv,
  benchdnn_deconv,
  benchdnn_ip,
  benchdnn_matmul,
  onednn_verbose,
  miopen,
  rocblas,
  ck,
  onnx,
  cutlass
};

const std::vector<std::string_view>& format_names();  // In the order of Format.

// Both throw InputError. Returns the paths that held nothing to import; "-" is standard input.
std::vector<std::string> import_files(const std::vector<std::string>& paths, Format format,
                                      const ModelOptions& options, Collection& collection);
void import_text(LineReader& lines, Format format, Collection& collection);

}  // namespace assay::importing
