// What every operator shares: reading an input's real values, and all that follows the sum.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "problems/ops/signature.h"
#include "reference/array.h"

namespace assay::reference {

// What it is given must outlive it.
class Tensors {
 public:
  Tensors(const Problem& problem, void* const* data);

  // (pre_ops(x) - zero point) * scale for each element. Where the sum is an s32, which may
  // wrap, the scale is left for scale_of_sum.
  Array input(const std::string& name) const;
  Array zeros(std::string_view name) const;  // In that tensor's shape.

  // The value of a side tensor that goes with this place in its parent.
  double side(std::string_view name, At place, double if_absent = 0) const;

  // What `input` left out, for a sum with a term from these places of src and wei.
  double scale_of_sum(const At& src, const At& wei) const;

  Index group_of(Index row) const;  // By row_offsets.

  // Stores post_ops(scale * sum + bias + beta * prior) / dst_scale + dst_zero_point.
  void store_result(const Array& sums, const std::function<double(const At&)>& scale = nullptr,
                    double beta = 0) const;

  void store(std::string_view name, const Array& values) const;  // Only rounds.

 private:
  std::size_t index_of(std::string_view name) const { return *find_tensor(specs_, name); }
  Index offset(std::size_t tensor, const At& place) const;

  const Problem& problem_;
  Signature specs_;
  void* const* data_;
  bool sums_integers_;
};

}  // namespace assay::reference
