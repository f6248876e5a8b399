// The lists that drive the builds, the planner and the tests alike: architectures, atoms and
// tiles. A kernel exists for each combination that `is_built` admits.
#pragma once

#include <array>
#include <string_view>

#include "problems/tensor/data_type.h"

namespace assay::optimized::gpu {

// `generic` is any other GPU: it multiplies with plain FMA, and assumes no wave size.
enum class Architecture { gfx90a, gfx942, sm_90, generic };

inline constexpr std::array kArchitectures = {Architecture::gfx942, Architecture::gfx90a,
                                              Architecture::sm_90, Architecture::generic};

constexpr std::string_view name(Architecture architecture) {
  constexpr std::array kNames = {"gfx90a", "gfx942", "sm_90", "gpu_generic"};
  return kNames[static_cast<int>(architecture)];
}

constexpr bool has_mfma(Architecture architecture) {
  return architecture == Architecture::gfx90a || architecture == Architecture::gfx942;
}

constexpr int wave_size(Architecture architecture) { return has_mfma(architecture) ? 64 : 32; }

// Factors move in chunks. A step is the depth that a block holds in one shared buffer.
inline constexpr int kChunkBytes = 16;

constexpr int step_chunks(Architecture architecture) {
  return architecture == Architecture::sm_90 ? 8 : 4;
}

// An atom multiplies 16 rows by 16 columns across one wave. The fastest come first. The f8 types
// are gfx942's own, the fnuz ones.
enum class AtomKind { e4m3_e4m3, e4m3_e5m2, e5m2_e4m3, e5m2_e5m2, s8, bf16, f16, tf32, f32 };

inline constexpr int kAtomKinds = 9;
inline constexpr int kAtomSide = 16;

// The type in which an atom takes a (side 0) or b (side 1).
constexpr DataType operand_type(AtomKind kind, int side) {
  switch (kind) {
    case AtomKind::s8:
      return DataType::s8;
    case AtomKind::bf16:
      return DataType::bf16;
    case AtomKind::f16:
      return DataType::f16;
    case AtomKind::tf32:
      return DataType::tf32;
    case AtomKind::f32:
      return DataType::f32;
    default:
      return (static_cast<int>(kind) >> (1 - side) & 1) == 0 ? DataType::f8_e4m3_fnuz
                                                             : DataType::f8_e5m2_fnuz;
  }
}

constexpr int operand_bytes(AtomKind kind) {
  return kind <= AtomKind::s8 ? 1 : kind <= AtomKind::f16 ? 2 : 4;
}

enum class Instruction { none, fma, mfma, mma };

constexpr Instruction instruction_of(Architecture architecture, AtomKind kind) {
  if (kind < AtomKind::s8) {
    return architecture == Architecture::gfx942 ? Instruction::mfma : Instruction::none;
  }
  if (has_mfma(architecture)) return kind == AtomKind::tf32 ? Instruction::none : Instruction::mfma;
  if (kind == AtomKind::f32) return Instruction::fma;
  if (architecture == Architecture::sm_90) return Instruction::mma;
  return kind == AtomKind::s8 ? Instruction::fma : Instruction::none;
}

// The outputs of one block, and how its waves share them.
struct Tile {
  int rows, columns;
  int waves_down, waves_across;

  constexpr int lines() const { return rows + columns; }
  constexpr int wave_rows() const { return rows / waves_down; }
  constexpr int wave_columns() const { return columns / waves_across; }
  constexpr int threads(Architecture architecture) const {
    return waves_down * waves_across * wave_size(architecture);
  }
};

inline constexpr int kTiles = 4;

constexpr Tile tile_of(int index) {
  constexpr std::array<Tile, kTiles> kShapes = {
      {{32, 32, 1, 1}, {64, 64, 2, 2}, {128, 128, 2, 2}, {256, 128, 4, 2}}};
  return kShapes[index];
}

// Each kernel costs build time, and only the 16-bit atoms are starved by a smaller tile.
constexpr bool is_built(Architecture architecture, AtomKind kind, int tile) {
  return instruction_of(architecture, kind) != Instruction::none &&
         (tile_of(tile).rows <= 128 || operand_bytes(kind) == 2);
}

// Kernels are numbered: these first, and then the tile kernels.
enum Kernel : int {
  kDepthwiseKernel,
  kPackKernel,
  kClearKernel,
  kPointersKernel,
  kExpandKernel,
  kFirstTileKernel
};

inline constexpr int kKernels = kFirstTileKernel + kAtomKinds * kTiles;

constexpr int tile_kernel_number(AtomKind kind, int tile) {
  return kFirstTileKernel + static_cast<int>(kind) * kTiles + tile;
}
constexpr AtomKind atom_of_kernel(int kernel) {
  return static_cast<AtomKind>((kernel - kFirstTileKernel) / kTiles);
}
constexpr int tile_of_kernel(int kernel) { return (kernel - kFirstTileKernel) % kTiles; }

constexpr bool is_built(Architecture architecture, int kernel) {
  return kernel < kFirstTileKernel ||
         is_built(architecture, atom_of_kernel(kernel), tile_of_kernel(kernel));
}

constexpr int threads_of(Architecture architecture, int kernel) {
  if (kernel >= kFirstTileKernel) return tile_of(tile_of_kernel(kernel)).threads(architecture);
  return kernel == kPackKernel ? 128 : 64;
}

}  // namespace assay::optimized::gpu
