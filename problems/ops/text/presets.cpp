#include "problems/ops/text/presets.h"

#include <array>
#include <utility>

#include "problems/ops/geometry/geometry.h"

namespace assay {
namespace {

using enum DataType;

// Along the rows of src or the columns of wei, and along the sum. 0: one value for all.
struct Tile {
  Index across = 0, depth = 0;
};

struct Preset {
  std::string_view name;
  ByRole<DataType> types;
  DataType scale;
  std::optional<Tile> src;
  Tile wei;
  bool has_zero_points = false;  // Of wei's own type, beside each of its scales.
};

constexpr std::array<Preset, 11> kPresets = {{
    {"gptq", {f16, u4, f16}, f16, std::nullopt, {1, 128}, true},
    {"awq", {f16, u4, f16}, f16, std::nullopt, {1, 128}, true},
    {"q4_0", {s8, s4, f32}, f16, Tile{1, 32}, {1, 32}},
    {"rowwise_f8", {f8_e4m3, f8_e4m3, bf16}, f32, Tile{1, 0}, {1, 0}},
    {"rowwise_int8", {s8, s8, bf16}, f32, Tile{1, 0}, {1, 0}},
    {"deepseek_f8", {f8_e4m3, f8_e4m3, bf16}, f32, Tile{1, 128}, {128, 128}},
    {"mxfp8", {f8_e4m3, f8_e4m3, bf16}, e8m0, Tile{1, 32}, {1, 32}},
    {"mxfp8_weights", {bf16, f8_e4m3, bf16}, e8m0, std::nullopt, {1, 32}},
    {"mxfp4", {f4_e2m1, f4_e2m1, bf16}, e8m0, Tile{1, 32}, {1, 32}},
    {"mxfp4_weights", {bf16, f4_e2m1, bf16}, e8m0, std::nullopt, {1, 32}},
    {"nvfp4", {f4_e2m1, f4_e2m1, bf16}, f8_e4m3, Tile{1, 16}, {1, 16}},
}};

// Each matrix of a batch, and each group's weights, is quantised by itself.
Quantity tiled(const Problem& problem, TensorRole role, Tile tile, DataType type) {
  Quantity side{.kind = Quantity::Kind::blocks, .blocks = {tile.across, tile.depth}};
  if (type != f32) side.type = type;
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    const bool is_weights = role == TensorRole::wei;
    const Index batch = gemm->batch != 1 || (is_weights && !problem.row_groups.empty()) ? 1 : 0;
    side.blocks = is_weights ? BlockSizes{batch, tile.depth, tile.across}
                             : BlockSizes{batch, tile.across, tile.depth};
  }
  return side;
}

void read_preset(const GivenField& given, Problem& problem) {
  const std::string_view key = given.field.key;
  const Preset& preset = kPresets[read_word(key, given.value, given.field.words)];
  require(problem.direction == Direction::fwd, key, "a preset is for dir: fwd only; remove it");
  problem.types = preset.types;
  if (preset.src) problem.scales.src = tiled(problem, TensorRole::src, *preset.src, preset.scale);
  problem.scales.wei = tiled(problem, TensorRole::wei, preset.wei, preset.scale);
  if (!preset.has_zero_points) return;
  problem.zero_points.wei = tiled(problem, TensorRole::wei, preset.wei, preset.types.wei);
}

}  // namespace

FieldRow preset_row() {
  Field field{"preset", FieldKind::word,
              "A well-known quantised format: sets dtype, scales and zero_points"};
  for (const Preset& preset : kPresets) field.words.push_back(preset.name);
  return {std::move(field), read_preset, never_written};
}

}  // namespace assay
