// One oneDNN primitive, in oneDNN's own terms: where benchdnn's options and a log's fields meet.
#pragma once

#include <map>
#include <string>

#include "harness/importing/draft.h"
#include "harness/importing/onednn/descriptor.h"
#include "harness/importing/onednn/memory.h"
#include "problems/ops/problem.h"

namespace assay::importing {

// All text is in lower case.
struct Primitive {
  Op op = Op::conv;
  Direction direction = Direction::fwd;
  Descriptor descriptor;
  ByRole<Memory> memory;
  std::string bias_type = "undef";
  Index bias_mask = 2;  // Of a matmul.
  std::string algorithm, grouped;
  std::map<std::string, std::string> attributes;  // By name, without "attr-".
};

// Throws Unsupported and Malformed.
Draft to_draft(const Primitive& primitive);

}  // namespace assay::importing
