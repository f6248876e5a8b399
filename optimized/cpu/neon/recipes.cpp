#include <algorithm>

#include "optimized/cpu/neon/strips.h"
#include "optimized/cpu/target/target.h"

namespace assay::optimized {
namespace {

constexpr Recipe kWidened[] = {{"fmla", Lane::f32},
                               {"fmla", Lane::integers_as_f32},
                               {"mla", Lane::s32},
                               {"smlal", Lane::s16_pairs}};
constexpr Recipe kSignedDot{"sdot", Lane::byte_quads, Tier::dot_products};
constexpr Recipe kUnsignedDot{"udot", Lane::byte_quads, Tier::dot_products};

}  // namespace

// The dot products take factors of one sign, so packing moves a B of the other by 128.
const Recipe* find_recipe(Isa /*isa*/, Tier tier, Lane lane, DataType a, DataType b) {
  for (const Recipe& recipe : kWidened) {
    if (recipe.tier == tier && recipe.lane == lane) return &recipe;
  }
  if (tier != Tier::dot_products || lane != Lane::byte_quads || a != b ||
      !cpu_has(Feature::neon_dot_products))
    return nullptr;
  return a == DataType::s8 ? &kSignedDot : &kUnsignedDot;
}

const Variant* find_variant(Isa /*isa*/, const Recipe& /*recipe*/, Pattern /*pattern*/) {
  return nullptr;
}

// Schedules have the same choices on every processor. This one changes nothing here.
std::string_view variant_choice() { return "cross"; }

bool runs_compiled_vectors() { return true; }

std::string_view nibble_instruction(Isa /*isa*/, bool /*bytes*/) { return ""; }

int accumulators(Isa /*isa*/) { return neon::kMostSums * neon::kLanes / kFewestLanes; }

// The eight other registers are enough for the operands of any strip.
bool fits_registers(Isa isa, const Recipe& /*recipe*/, Pattern /*pattern*/, Index rows,
                    Index across) {
  return rows <= kMaxTileRows && rows * across <= accumulators(isa);
}

// For a core with four pipes of 128 bits. A pair of s16 takes two instructions.
double step_cycles(const Recipe& recipe, double rows, double across) {
  constexpr double kMultiplyLatency = 4;
  const double instructions = recipe.lane == Lane::s16_pairs ? 2 : 1;
  return std::max({instructions * rows * across / 2, (rows + across) / 2, kMultiplyLatency});
}

bool broadcasts_as_f32(Isa /*isa*/, DataType type) { return type == DataType::f32; }

}  // namespace assay::optimized
