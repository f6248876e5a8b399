// Tensors in safetensors files, which PyTorch and NumPy users can read and write in one line.
// Elements are in logical row-major order, whatever the problem's layout. Everything here throws
// InputError, naming the file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/ops/problem.h"
#include "problems/ops/signature.h"

namespace assay {

struct StoredTensor {
  std::string name;
  DataType type = DataType::f32;
  Dims shape;
  std::vector<std::byte> bytes;  // Dense; two 4-bit elements share a byte, as in memory.

  bool operator==(const StoredTensor&) const = default;
};

// Reads the tensor `name`, which must have the type and shape of `spec`. The name is spec.name,
// or spec.name + "_in" for an output's prior contents.
StoredTensor read_tensor(const std::string& path, std::string_view name, const TensorSpec& spec);

bool has_tensor(const std::string& path, std::string_view name);

// Reads the header, and any 4-bit tensors. Every input of the problem must be there, and each
// stored input and output must have its type and shape. Other tensors are ignored.
void check_data_file(const std::string& path, const Problem& problem);

// Replaces the file atomically. A `note`, such as the problem, goes in its metadata.
void write_data_file(const std::string& path, const std::vector<StoredTensor>& tensors,
                     std::string_view note = {});

// Between a stored tensor and `memory`, which is laid out as spec.view. Gaps are not touched.
void scatter(const StoredTensor& tensor, const TensorSpec& spec, void* memory);
StoredTensor gather(std::string_view name, const TensorSpec& spec, const void* memory);

}  // namespace assay
