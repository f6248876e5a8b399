// The reader of each format. docs/importing.md says what each takes and what it skips.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "harness/importing/collection.h"
#include "harness/importing/text/lines.h"
#include "harness/importing/text/log.h"

namespace assay::importing {

LineFormat onednn_verbose_lines();
LineFormat miopen_lines();
LineFormat rocblas_command_lines();  // hipBLASLt's too.
LineFormat rocblas_log_lines();      // Likewise.
LineFormat ck_lines();
LineFormat cutlass_lines();

// Commands that name their driver, in scripts and in benchdnn's own output.
LineFormat benchdnn_lines();

// Without a driver, the file must name one, or its descriptors must show it.
void read_benchdnn_batch(LineReader& lines, std::optional<Op> driver, Collection& collection);

// rocBLAS's test files, and logs that are no longer one call a line.
void read_rocblas_document(LineReader& lines, Collection& collection);

using SymbolSizes = std::map<std::string, Index>;

struct ModelOptions {
  SymbolSizes sizes;
  bool fuse = false;  // Element-wise nodes after an operator become its bias and post-ops.
};

struct MissingReader : std::runtime_error {
  using runtime_error::runtime_error;
};

bool reads_onnx();
inline constexpr const char* kWithoutOnnx =
    "ONNX models cannot be imported: install libonnx and Protobuf (Debian: libonnx-dev and "
    "libprotobuf-dev), then configure and build again";

// A model, a backend test's folder, or a folder of either. Returns the names of the symbolic sizes
// that it met. Throws MissingReader in a build without libonnx.
std::vector<std::string> read_onnx(const std::string& path, const ModelOptions& options,
                                   Collection& collection);

}  // namespace assay::importing
