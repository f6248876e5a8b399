// The word that gives a problem's sizes, in benchdnn's files and in oneDNN's logs alike.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/importing/draft.h"
#include "problems/ops/problem.h"

namespace assay::importing {

// As written, with the sizes that were left out worked out. Pads may be negative.
struct Descriptor {
  std::string name;
  Index count = 1;

  // Of conv, deconv and ip.
  Index batch = 2, ic = 0, oc = 0;
  std::optional<Index> groups;  // Any, even 1, gives the weights one more axis.
  std::vector<ConvAxis> axes;

  ByRole<Dims> matrices;  // Of gemm. `dst` is empty unless it was written.
};

// Throws Malformed.
Descriptor read_descriptor(Op op, std::string_view word);

// Whether the word begins as a descriptor does.
bool resembles_descriptor(std::string_view word);

// gemm or ip, by the word's form. Nothing for conv and deconv, which look the same.
std::optional<Op> evident_op(std::string_view word);

// The three shapes of a matmul without groups. Throws Malformed.
ByRole<Dims> product_of(const Descriptor& descriptor);

// Sets the operator and the sizes of a conv, deconv or ip. Throws Unsupported.
void set_layer(Draft& draft, Op op, const Descriptor& descriptor);

}  // namespace assay::importing
