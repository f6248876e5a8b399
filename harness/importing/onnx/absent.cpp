// Stands in for this folder in a build without libonnx.
#include "harness/importing/formats.h"

namespace assay::importing {

bool reads_onnx() { return false; }

std::vector<std::string> read_onnx(const std::string& /*path*/, const ModelOptions& /*options*/,
                                   Collection& /*collection*/) {
  throw MissingReader(kWithoutOnnx);
}

}  // namespace assay::importing
