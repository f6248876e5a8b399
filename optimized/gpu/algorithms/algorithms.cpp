#include "optimized/gpu/algorithms/algorithms.h"

#include <fmt/core.h>

#include <algorithm>

#include "optimized/gpu/algorithms/expansion.h"
#include "optimized/gpu/algorithms/launches.h"
#include "optimized/gpu/algorithms/staging.h"
#include "optimized/gpu/algorithms/two_passes.h"
#include "optimized/gpu/algorithms/warpgroups.h"
#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::optimized::gpu {
namespace {

constexpr Index kMostSplits = 1024;

// Past this many in both directions, a tile reuses what the depthwise kernel would read again.
constexpr Index kThinSide = 8;

Index largest(const Product& product, Role role) {
  Index extent = 0;
  for (const Nest& nest : product.nests) extent = std::max(extent, extent_of(nest, role));
  return extent;
}

bool has_windows(const Product& product) {
  return std::any_of(product.nests.begin(), product.nests.end(),
                     [](const Nest& nest) { return !nest.windows.empty(); });
}

struct Setting {
  Product product;
  Recipe recipe;
};

// Adds to the program what must come before the product.
Setting accept(const Instance& instance, const Task& task, Program& program) {
  const Architecture architecture = program.device.architecture;
  if (instance.warpgroup_columns > 0 && !program.device.has_warpgroups) {
    throw ScheduleError("it needs a Hopper GPU");
  }
  Setting setting{product_of(task.stage)};
  Product& product = setting.product;
  expand(program, task.stage, product);
  const bool has_s32 = task.stage.a.type == DataType::s32 || task.stage.b.type == DataType::s32;
  if (instance.algorithm == Algorithm::depthwise) {
    const Index thinnest = std::min(largest(product, Role::row), largest(product, Role::column));
    if (thinnest > kThinSide && largest(product, Role::depth) > 0 && !has_s32) {
      throw ScheduleError(fmt::format("it needs at most {} rows or columns in a group", kThinSide));
    }
    return setting;
  }
  if (!task.stage.a.tensor) throw ScheduleError("it needs two factors");
  if (has_s32) throw ScheduleError("less these zero points, the integers do not fit its 8 bits");
  setting.recipe = choose_recipe(architecture, instance.tile, product);
  if (!is_built(architecture, setting.recipe.atom, instance.tile)) {
    throw ScheduleError("it is built only for the 16-bit MFMA and mma.sync");
  }
  if (instance.warpgroup_columns > 0 && operand_bytes(setting.recipe.atom) == 4) {
    throw ScheduleError("it multiplies only 16- and 8-bit types");
  }
  const int bytes = tile_memory(architecture, setting.recipe.atom, instance.tile).bytes();
  if (bytes > program.device.shared_bytes) {
    throw ScheduleError(
        fmt::format("it needs {} KiB of shared memory, and this GPU gives a block {}", bytes >> 10,
                    program.device.shared_bytes >> 10));
  }
  return setting;
}

// Powers of four, while a split still has a step of the depth and the device has idle units. Two
// is always tried where it can be, since it halves the wait for the last blocks.
Dims split_counts(const Instance& instance, const Setting& setting, const DeviceInfo& device) {
  if (is_grouped(setting.product)) return {1};
  const bool tiled = instance.algorithm != Algorithm::depthwise;
  const Tile tile = tile_of(instance.tile);
  const Index step = tiled ? step_chunks(device.architecture) * setting.recipe.chunk_elements() : 8;
  Index blocks = 0;
  for (const Nest& nest : setting.product.nests) {
    const Index batch = extent_of(nest, Role::batch), rows = extent_of(nest, Role::row);
    const Index columns = extent_of(nest, Role::column);
    blocks += tiled ? batch * ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns)
                    : ceil_div(batch * rows * columns, 1024);
  }
  Dims counts = {1};
  const Index steps = std::min(ceil_div(largest(setting.product, Role::depth), step), kMostSplits);
  for (Index splits = 2; splits <= steps && blocks * splits <= Index{8} * device.compute_units;
       splits = splits == 2 ? 4 : splits * 4) {
    counts.push_back(splits);
  }
  return counts;
}

template <class Multiply>
void add_in_splits(Program& program, const Product& product, const Task& task,
                   const Schedule& schedule, Multiply multiply) {
  const Index splits = schedule.choice("splits", 1, kMostSplits);
  const bool atomic = schedule.choice("atomic", 0, 1) == 1;
  if (atomic && task.deterministic) {
    throw ScheduleError("atomics add in any order, which needs deterministic: false");
  }
  if (splits == 1) return multiply(product);
  if (is_grouped(product)) throw ScheduleError("it does not split the sums of a grouped GEMM");
  const Passes passes = split_depth(program, product, splits, atomic);
  multiply(passes.first);
  add_depthwise(program, passes.second);
}

void add_gemm(Program& program, Setting setting, const Instance& instance, Staging a, bool b,
              const Task& task, const Schedule& schedule) {
  stage_inputs(program, setting.product, setting.recipe, a, b);
  add_in_splits(program, setting.product, task, schedule, [&](const Product& product) {
    if (instance.warpgroup_columns == 0)
      return add_tiles(program, product, setting.recipe, instance.tile);
    add_warpgroups(program, product, setting.recipe, instance.warpgroup_columns);
  });
}

// A factor that is already a matrix, as in a 1x1 convolution with channels last, stays in place.
void add_explicit_gemm(Program& program, const Setting& setting, const Instance& instance,
                       const Task& task, const Schedule& schedule) {
  const Product& product = setting.product;
  const bool is_matrix =
      !has_windows(product) && is_ready(product, 0, setting.recipe, Staging::none);
  const Staging a = is_matrix ? Staging::none : Staging::unfold;
  add_gemm(program, setting, instance, a, !is_ready(product, 1, setting.recipe, a), task, schedule);
}

}  // namespace

const std::vector<Instance>& instances() {
  static const std::vector<Instance> all = [] {
    std::vector<Instance> list = {{"depthwise", Algorithm::depthwise}};
    for (const Algorithm algorithm : {Algorithm::implicit_gemm, Algorithm::explicit_gemm}) {
      const char* word = algorithm == Algorithm::implicit_gemm ? "implicit" : "explicit";
      for (int i = 0; i < kTiles; ++i) {
        list.push_back(
            {fmt::format("{}_{}x{}", word, tile_of(i).rows, tile_of(i).columns), algorithm, i});
      }
    }
    for (const int columns : {128, 256}) {
      list.push_back({fmt::format("warpgroup_{}x{}", kWarpgroupRows, columns),
                      Algorithm::implicit_gemm, kStandInTile, columns});
    }
    return list;
  }();
  return all;
}

std::vector<Schedule> propose(const Instance& instance, const Task& task,
                              const DeviceInfo& device) {
  Program unused = begin_program(device, 0);
  const Setting setting = accept(instance, task, unused);
  std::vector<Schedule> stagings;
  if (instance.algorithm == Algorithm::implicit_gemm) {
    // A factor that can be fetched in chunks where it lies is never worth a copy.
    const auto copies = [&](int side, Staging a) {
      return is_ready(setting.product, side, setting.recipe, a) ? Dims{0} : Dims{0, 1};
    };
    for (const Index a : copies(0, Staging::none)) {
      for (const Index b : copies(1, a == 1 ? Staging::transpose : Staging::none)) {
        stagings.push_back({instance.name, {{"stage_a", a}, {"stage_b", b}}});
      }
    }
  } else {
    stagings.push_back({instance.name});
  }

  std::vector<Schedule> schedules;
  for (const Index splits : split_counts(instance, setting, device)) {
    for (const Index atomic : splits > 1 && !task.deterministic ? Dims{0, 1} : Dims{0}) {
      for (Schedule schedule : stagings) {
        schedule.choices.insert(schedule.choices.end(), {{"splits", splits}, {"atomic", atomic}});
        schedules.push_back(schedule);
      }
    }
  }
  return schedules;
}

void build(const Instance& instance, const Task& task, const Schedule& schedule, Program& program) {
  const Setting setting = accept(instance, task, program);
  if (instance.algorithm == Algorithm::depthwise) {
    add_in_splits(program, setting.product, task, schedule,
                  [&](const Product& product) { add_depthwise(program, product); });
  } else if (instance.algorithm == Algorithm::implicit_gemm) {
    const Staging a = schedule.choice("stage_a", 0, 1) == 1 ? Staging::transpose : Staging::none;
    add_gemm(program, setting, instance, a, schedule.choice("stage_b", 0, 1) == 1, task, schedule);
  } else if (scatters(setting.product)) {
    const Passes passes = split_taps(program, setting.product);
    add_explicit_gemm(program, {passes.first, setting.recipe}, instance, task, schedule);
    add_depthwise(program, passes.second);
  } else {
    add_explicit_gemm(program, setting, instance, task, schedule);
  }
}

}  // namespace assay::optimized::gpu
