// How a oneDNN tensor lies in memory: by a tag, or by strides.
#pragma once

#include <optional>
#include <string>

#include "problems/tensor/view.h"

namespace assay::importing {

struct Memory {
  std::string type = "f32";
  std::string tag = "any";
  std::string strides;     // Such as 16x1; empty where the tag says all.
  bool is_chosen = false;  // In a log: the caller gave `any`, and the tag is the library's choice.

  // Such weights are reordered once, before the calls.
  bool is_prepacked() const;
};

// Nothing for `any`, a blocked tag, or one of another rank. Throws Malformed.
std::optional<View> view_of(const Memory& memory, const Dims& shape);

// Whether the two put each element in the same place.
bool same_places(const View& a, const View& b);

// "acdb"; nothing for a view with gaps.
std::optional<std::string> tag_of(const View& view);

}  // namespace assay::importing
