// A plain kernel in the usual three stages, correct but for the one fault that it is given. It
// packs both factors as f32, sums in f64, and applies the epilogue to each sum.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "harness/backends/faulty/loop_nest.h"
#include "problems/ops/signature.h"

namespace assay::faulty {

// The widths that the faults pretend the kernel to have.
inline constexpr Index kVector = 8, kColumnBlock = 16, kDepthBlock = 64;

struct Kernel {
  Kernel(const Problem& problem, int threads, Fault fault);

  // Elements of the packed factors: outer, group, position and depth, from outermost to innermost.
  Index packed_a() const { return nest.rows * nest.groups * nest.a.positions() * nest.depth; }
  Index packed_b() const { return nest.columns * nest.groups * nest.b.positions() * nest.depth; }
  Index workspace_bytes() const;

  Problem problem;
  Signature tensors;
  LoopNest nest;
  int threads;
  Fault fault;
};

// One tensor of a call. An absent one reads as `otherwise`, and one of a single element as that.
class Elements {
 public:
  Elements(const Kernel& kernel, void* const* memory, std::string_view name, double otherwise = 0);

  double operator[](Index offset) const {
    return data_ == nullptr ? otherwise_ : load(type_, data_, is_single_ ? 0 : offset);
  }

 private:
  const void* data_ = nullptr;
  DataType type_ = DataType::f32;
  bool is_single_ = false;
  double otherwise_;
};

Index element_offset(const Kernel& kernel, std::size_t tensor, Index offset);

// packing.cpp: widens a factor and subtracts its zero point.
void pack(const Kernel& kernel, void* const* memory, std::size_t factor, float* packed);

// epilogue.cpp
class Epilogue {
 public:
  struct Place {
    Index row, group, column, position;
  };

  Epilogue(const Kernel& kernel, void* const* memory);
  void store(const Place& place, double sum, Index terms) const;

 private:
  double apply_post_ops(double x, Index channel, Index offset, Index dense_offset) const;
  double narrowed(DataType type, double value) const;
  double rounded_stochastically(DataType type, double value, Index offset) const;

  const Kernel& kernel_;
  void* result_;
  Elements bias_, src_scale_, wei_scale_, dst_scale_, dst_zero_point_;
  std::vector<Elements> operands_;  // One for each post-op.
};

// kernel.cpp. `memory` is in the order of the signature.
void run(const Kernel& kernel, void* const* memory, void* workspace);

}  // namespace assay::faulty
