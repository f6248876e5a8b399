// A scalar interpreter of contractions. It serves CPUs that no code is generated for, and tells a
// fault in the lowering from one in a kernel.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/scalar_epilogue.h"
#include "optimized/cpu/machine/parallel.h"

namespace assay::optimized {
namespace {

constexpr Index kElementsPerTask = 64;

struct Position {
  Offsets at;
  std::array<Index, 3> coordinates{};  // In each window.

  Position moved(const Axis& axis, Index index) const {
    Position next{at + axis.stride * index, coordinates};
    if (axis.windowed()) next.coordinates[axis.window] += axis.step * index;
    return next;
  }
};

struct Loops {
  std::vector<Axis> outputs, depth;
  std::vector<Window> windows;
  Position origin;
  Index elements = 1, rows = 1;
  std::optional<std::size_t> row_offsets;
};

template <class Visit>
void for_each_product(std::span<const Axis> depth, const std::vector<Window>& windows,
                      const Position& position, const Visit& visit) {
  if (depth.empty()) return visit(position.at);
  const Axis& axis = depth.front();
  for (Index i = 0; i < axis.extent; ++i) {
    const Position next = position.moved(axis, i);
    if (axis.windowed()) {
      const Index coordinate = next.coordinates[axis.window];
      if (coordinate < 0 || coordinate >= windows[axis.window].size) continue;
    }
    for_each_product(depth.subspan(1), windows, next, visit);
  }
}

class PortablePlan final : public Plan {
 public:
  PortablePlan(const Stage& stage, const Machine& machine)
      : stage_(stage), threads_(machine.threads) {
    for (const Contraction& contraction : stage.contractions) {
      Loops& loops = loops_.emplace_back(Loops{.windows = contraction.windows,
                                               .rows = extent_of(contraction, Role::row),
                                               .row_offsets = contraction.row_offsets});
      loops.origin.at = contraction.origin;
      for (std::size_t i = 0; i < contraction.windows.size(); ++i) {
        loops.origin.coordinates[i] = contraction.windows[i].start;
      }
      for (const Axis& axis : contraction.axes) {
        (axis.role == Role::depth ? loops.depth : loops.outputs).push_back(axis);
        if (axis.role != Role::depth) loops.elements *= axis.extent;
      }
    }
  }

  void prepare(const Arguments& /*arguments*/) const override {}

  void run(const Arguments& arguments) const override {
    for (const Loops& loops : loops_) {
      run_tasks(threads_, ceil_div(loops.elements, kElementsPerTask), [&](Index task, int) {
        const Index end = std::min(loops.elements, (task + 1) * kElementsPerTask);
        for (Index element = task * kElementsPerTask; element < end; ++element) {
          compute(loops, element, arguments.tensors);
        }
      });
    }
  }

 private:
  void compute(const Loops& loops, Index element, void* const* tensors) const {
    Position position = loops.origin;
    Index group = 0, row = 0;
    for (const Axis& axis : loops.outputs) {
      const Index index = element % axis.extent;
      if (axis.role == Role::batch) group = index;
      if (axis.role == Role::row) row = index;
      position = position.moved(axis, index);
      element /= axis.extent;
    }
    if (loops.row_offsets) {
      const auto [begin, end] = rows_of_group(tensors[*loops.row_offsets], group, loops.rows);
      if (row < begin || row >= end) return;
    }
    const auto read = [&](const Factor& factor, Index offset, Index sides) {
      const double stored = load(factor.stored_type(), data_of(factor, tensors), offset);
      if (factor.dequantisation) return dequantise(factor, tensors, stored, sides);
      return factor.zero_point ? stored - load_operand(*factor.zero_point, tensors, position.at)
                               : stored;
    };
    const auto sum_into = [&](auto sum, auto multiply) {
      for_each_product(loops.depth, loops.windows, position, [&](const Offsets& at) {
        sum += multiply(read(stage_.a, at.a, at.a_sides), read(stage_.b, at.b, at.b_sides));
      });
      finish_element(stage_.epilogue, tensors, position.at, sum);
    };
    if (stage_.epilogue.integer_sum) {
      sum_into(std::uint32_t{0}, [](double a, double b) {
        return static_cast<std::uint32_t>(static_cast<Index>(a)) *
               static_cast<std::uint32_t>(static_cast<Index>(b));
      });
    } else {
      sum_into(0.0F, [](double a, double b) { return static_cast<float>(a * b); });
    }
  }

  Stage stage_;
  int threads_;
  std::vector<Loops> loops_;
};

}  // namespace

const Algorithm kPortable{
    .name = "portable",
    .generates_code = false,
    .propose = [](const Stage&, const Machine&) { return std::vector<Candidate>{{{"portable"}}}; },
    .build = [](const Stage& stage, const Machine& machine, const Schedule&)
        -> std::unique_ptr<Plan> { return std::make_unique<PortablePlan>(stage, machine); }};

}  // namespace assay::optimized
