// The loops, and the faults of summing, of the workspace and of sharing out work.
#include "harness/backends/faulty/kernel.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>

namespace assay::faulty {
namespace {

// In several chains, since sweeps spend most of their time here.
double plain_dot(const float* a, const float* b, Index depth) {
  std::array<double, 8> chains{};
  Index d = 0;
  for (; d + std::ssize(chains) <= depth; d += std::ssize(chains)) {
#pragma GCC unroll 8
    for (Index i = 0; i < std::ssize(chains); ++i) chains[i] += double{a[d + i]} * b[d + i];
  }
  double total = d > 0 ? std::accumulate(chains.begin(), chains.end(), 0.0) : 0;
  for (; d < depth; ++d) total += double{a[d]} * b[d];
  return total;
}

// One call's packed factors, and the sums of the columns in progress.
class Summer {
 public:
  Summer(const Kernel& kernel, void* const* memory, void* workspace)
      : kernel_(kernel),
        nest_(kernel.nest),
        epilogue_(kernel, memory),
        src_zero_point_(Elements(kernel, memory, "src_zero_point")[0]),
        a_(static_cast<float*>(workspace)),
        b_(a_ + kernel.packed_a()),
        sums_(static_cast<double*>(workspace) + kernel.workspace_bytes() / sizeof(double) -
              nest_.columns) {
    static float shared_buffer[1 << 20];
    if (is(Fault::shared_state) && kernel.packed_a() <= std::ssize(shared_buffer))
      a_ = shared_buffer;
    pack(kernel, memory, kFirstFactor, a_);
    pack(kernel, memory, kSecondFactor, b_);

    // Each column's sum is cleared again once it is stored.
    if (is(Fault::uninitialised_workspace) && nest_.depth > kDepthBlock) return;
    std::fill_n(sums_,
                is(Fault::workspace_overrun) ? round_up(nest_.columns, kVector) : nest_.columns,
                0.0);
  }

  void compute(Index row, Index group, Index position, const std::vector<FactorPair>& pairs) {
    if (is(Fault::unwritten_output) && pairs.empty()) return;
    for (Index column = 0; column < nest_.columns; ++column) {
      sums_[column] += sum(row * nest_.groups + group, column * nest_.groups + group, pairs);
      if (is(Fault::lone_tile) && is_lone_tile(row, column, position)) sums_[column] /= 2;
      if (is(Fault::sum_through_float) && !is_float(kernel_.problem.types.src))
        sums_[column] = static_cast<float>(sums_[column]);
      epilogue_.store({row, group, column, position}, sums_[column],
                      std::ssize(pairs) * nest_.depth);
      sums_[column] = 0;
    }
  }

 private:
  bool is(Fault fault) const { return kernel_.fault == fault; }

  bool is_lone_tile(Index row, Index column, Index position) const {
    const TensorSpec& result = kernel_.tensors[kResult];
    const bool is_plain = kernel_.problem.post_ops.empty() && size_of(result.type) == 4;
    const Index lines = nest_.rows * nest_.result.positions(),
                line = row * nest_.result.positions() + position;
    return !is_plain && element_count(result.view) > 1 << 17 && line / 2 == lines * 3 / 14 &&
           column / 2 == nest_.columns * 3 / 14;
  }

  double sum(Index a_line, Index b_line, const std::vector<FactorPair>& pairs) const {
    double total = 0;
    Index terms = 0;
    for (const FactorPair& pair : pairs) {
      const float* b = b_ + (b_line * nest_.b.positions() + pair.b) * nest_.depth;
      if (pair.a == kInPadding) {
        total -= src_zero_point_ * std::accumulate(b, b + nest_.depth, 0.0);
        continue;
      }
      const float* a = a_ + (a_line * nest_.a.positions() + pair.a) * nest_.depth;
      if (is(Fault::narrow_accumulator) && is_float(kernel_.problem.types.src)) {
        for (Index d = 0; d < nest_.depth; ++d) {
          total += double{a[d]} * b[d];
          if (++terms % kDepthBlock == 0) total = round_to(DataType::bf16, total);
        }
      } else {
        total += dot(a, b);
        if (is(Fault::second_column_block) && b_line >= 2048 && nest_.depth > kDepthBlock) {
          total -= std::inner_product(a, a + kDepthBlock, b, 0.0);
        }
      }
    }
    return total;
  }

  double dot(const float* a, const float* b) const {
    const Problem& problem = kernel_.problem;
    Index depth = nest_.depth;
    if (is(Fault::tail) && depth > 2 * kVector && depth % kVector != 0) --depth;
    if (is(Fault::narrow_counter)) depth &= 0xffff;
    if (is(Fault::few_problems) && depth % 4 == 3) --depth;
    if (is(Fault::large_split) && kernel_.threads > 1 &&
        std::min({nest_.rows * nest_.result.positions(), nest_.columns, depth}) > 256)
      --depth;
    if (is(Fault::zero_skipping) && depth > kVector &&
        std::all_of(a, a + kVector, [](float x) { return x == 0; }))
      return 0;
    if (is(Fault::unsigned_shortcut) && is_float(problem.types.src) && depth >= kDepthBlock &&
        std::none_of(a, a + depth, [](float x) { return std::signbit(x); })) {
      return std::inner_product(a, a + depth, b, 0.0, std::plus<>(),
                                [](float x, float y) { return round_to(DataType::bf16, x) * y; });
    }
    if (is(Fault::non_determinism) && kernel_.threads > 1 && depth >= kDepthBlock &&
        is_float(problem.types.src)) {
      return racing_dot(a, b);
    }
    if (is(Fault::pair_saturation) && problem.types.src == DataType::u8 &&
        problem.types.wei == DataType::s8 && !problem.zero_points.src.present()) {
      return saturating_dot(a, b);
    }
    double total = plain_dot(a, b, depth);
    if (is(Fault::nan_leak)) {
      const Index left = a_ + kernel_.packed_a() - a;
      for (Index d = depth; d < std::min(round_up(depth, kVector), left); ++d) total += 0 * a[d];
    }
    return total;
  }

  double saturating_dot(const float* a, const float* b) const {
    double total = 0;
    for (Index d = 0; d < nest_.depth; d += 2) {
      const float second = d + 1 < nest_.depth ? a[d + 1] * b[d + 1] : 0;
      total += std::clamp<float>(a[d] * b[d] + second, INT16_MIN, INT16_MAX);
    }
    return total;
  }

  // Which part finishes first differs from call to call. A count of calls stands in for the
  // scheduler, so that the fault does not depend on how busy the machine is.
  double racing_dot(const float* a, const float* b) const {
    constexpr Index kParts = 7;
    float total = 0;
    for (Index turn = 0; turn < kParts; ++turn) {
      const Index part = (turn + call_number_) % kParts;
      float partial = 0;
      for (Index d = nest_.depth * part / kParts; d < nest_.depth * (part + 1) / kParts; ++d) {
        partial += a[d] * b[d];
      }
      total += partial;
    }
    return total;
  }

  static inline std::atomic<Index> calls_ = 0;

  const Kernel& kernel_;
  const LoopNest& nest_;
  const Epilogue epilogue_;
  const double src_zero_point_;
  const Index call_number_ = calls_++;
  float *a_, *b_;
  double* sums_;
};

void store_bias_gradient(const Kernel& kernel, void* const* memory) {
  const auto index = find_tensor(kernel.tensors, "diff_bias");
  if (!index) return;
  const LoopNest& nest = kernel.nest;
  const Elements diff_dst(kernel, memory, "diff_dst");
  for (Index channel = 0; channel < nest.groups * nest.columns; ++channel) {
    double total = 0;
    for (Index at = 0; at < nest.depth * nest.b.positions(); ++at) {
      total += diff_dst[nest.b.offset(channel % nest.columns, channel / nest.columns,
                                      at % nest.depth, at / nest.depth)];
    }
    store(kernel.tensors[*index].type, memory[*index], channel, total);
  }
}

}  // namespace

Kernel::Kernel(const Problem& problem, int threads, Fault fault)
    : problem(problem),
      tensors(signature(problem)),
      nest(make_loop_nest(problem, fault)),
      threads(threads),
      fault(fault) {}

Index Kernel::workspace_bytes() const {
  return round_up(packed_a() + packed_b(), 2) * sizeof(float) + nest.columns * sizeof(double);
}

Elements::Elements(const Kernel& kernel, void* const* memory, std::string_view name,
                   double otherwise)
    : otherwise_(otherwise) {
  if (const auto index = find_tensor(kernel.tensors, name)) {
    data_ = memory[*index];
    type_ = kernel.tensors[*index].type;
    is_single_ = element_count(kernel.tensors[*index].view) == 1;
  }
}

Index element_offset(const Kernel& kernel, std::size_t tensor, Index offset) {
  if (kernel.fault != Fault::index_overflow) return offset;
  const Index size = size_of(kernel.tensors[tensor].type);
  return static_cast<std::uint32_t>(offset * size) / size;
}

void run(const Kernel& kernel, void* const* memory, void* workspace) {
  const LoopNest& nest = kernel.nest;
  if (kernel.fault == Fault::empty_sum && nest.depth == 0) return;
  Summer summer(kernel, memory, workspace);

  // Lines are what threads would share out. One thread does all their shares here.
  Index lines = nest.rows * nest.groups;
  const bool splits_evenly = std::has_single_bit(static_cast<unsigned>(kernel.threads));
  if (kernel.fault == Fault::thread_remainder && !splits_evenly && lines > kernel.threads) {
    lines -= lines % kernel.threads;
  }
  for (Index position = 0; position < nest.result.positions(); ++position) {
    const std::vector<FactorPair> pairs = pairs_at(nest, position);
    for (Index line = 0; line < lines; ++line) {
      summer.compute(line / nest.groups, line % nest.groups, position, pairs);
    }
  }
  store_bias_gradient(kernel, memory);
}

}  // namespace assay::faulty
