// Puts wrong elements into words. Where they lie and how they err often names the fault.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "problems/ops/signature.h"
#include "reference/bounds/epilogue.h"

namespace assay::checking {

struct WrongElement {
  Index position = 0;
  double got = 0;
  reference::Expected expected;
};

// "only in the last 3 of 19 channels (a tail); each is one step off", or "" where nothing stands
// out. `checked` holds the positions that were compared, the wrong ones among them.
std::string describe_pattern(const Problem& problem, const TensorSpec& spec,
                             std::span<const Index> checked,
                             const std::vector<WrongElement>& wrong);

// "dst[0, 17, 3]", with the coordinates of a data file.
std::string element_name(const TensorSpec& spec, Index position);

// The shortest text that tells the value from every other f32 or s32.
std::string number_text(double value);

}  // namespace assay::checking
