// The lists that drive the builds, the planner and the tests alike: architectures, atoms and
// tiles. A kernel exists for each combination that `is_built` admits.
#pragma once

#include <array>
#include <string_view>

#include "problems/tensor/data_type.h"

namespace assay::optimized::gpu {

// Each stands for a family. `generic` is any other GPU: it multiplies with plain FMA, and assumes
// no wave size.
enum class Architecture { gfx90a, gfx942, sm_90, generic, sm_80, gfx950, gfx1100, gfx1201 };

inline constexpr std::array kArchitectures = {
    Architecture::gfx942, Architecture::gfx90a,  Architecture::sm_90,   Architecture::sm_80,
    Architecture::gfx950, Architecture::gfx1100, Architecture::gfx1201, Architecture::generic};

enum class Instruction { none, fma, mfma, mma, wmma };

// The f8 types that the matrix instructions take. Those of sm_89 are left out: they keep only 14
// bits of a sum.
enum class F8Types { none, fnuz, ocp };

// Factors move in chunks. A step is the depth that one panel in shared memory holds.
inline constexpr int kChunkBytes = 16;

struct Traits {
  const char* name;
  Instruction matrix;
  F8Types f8;
  int wave_size, step_chunks;
};

constexpr Traits traits_of(Architecture architecture) {
  constexpr std::array<Traits, kArchitectures.size()> kTraits = {{
      {"gfx90a", Instruction::mfma, F8Types::none, 64, 8},
      {"gfx942", Instruction::mfma, F8Types::fnuz, 64, 8},
      {"sm_90", Instruction::mma, F8Types::ocp, 32, 8},
      {"gpu_generic", Instruction::none, F8Types::none, 32, 4},
      {"sm_80", Instruction::mma, F8Types::none, 32, 8},
      {"gfx950", Instruction::mfma, F8Types::ocp, 64, 8},
      {"gfx1100", Instruction::wmma, F8Types::none, 32, 4},
      {"gfx1201", Instruction::wmma, F8Types::ocp, 32, 4},
  }};
  return kTraits[static_cast<int>(architecture)];
}

constexpr std::string_view name(Architecture architecture) { return traits_of(architecture).name; }
constexpr int wave_size(Architecture architecture) { return traits_of(architecture).wave_size; }
constexpr int step_chunks(Architecture architecture) { return traits_of(architecture).step_chunks; }

// The family of a device, by its vendor's name for it. runtime/hardware.h must agree.
constexpr Architecture architecture_named(std::string_view device) {
  if (device.starts_with("sm_")) {
    if (device.size() > 5 || device[3] == '9') return Architecture::sm_90;
    return device[3] == '8' ? Architecture::sm_80 : Architecture::generic;
  }
  if (device.starts_with("gfx11")) return Architecture::gfx1100;
  if (device.starts_with("gfx120")) return Architecture::gfx1201;
  for (const Architecture architecture : kArchitectures) {
    if (name(architecture) == device) return architecture;
  }
  return Architecture::generic;
}

// Whether global memory is copied straight into shared memory, and not through registers.
constexpr bool copies_asynchronously(Architecture architecture) {
  return traits_of(architecture).matrix == Instruction::mma;
}

// An atom multiplies 16 rows by 16 columns across one wave. The fastest come first.
enum class AtomKind { e4m3_e4m3, e4m3_e5m2, e5m2_e4m3, e5m2_e5m2, s8, bf16, f16, tf32, f32 };

inline constexpr int kAtomKinds = 9;
inline constexpr int kAtomSide = 16;

// The type in which an atom takes a (side 0) or b (side 1).
constexpr DataType operand_type(Architecture architecture, AtomKind kind, int side) {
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
      break;
  }
  const bool e4m3 = (static_cast<int>(kind) >> (1 - side) & 1) == 0;
  if (traits_of(architecture).f8 == F8Types::ocp) {
    return e4m3 ? DataType::f8_e4m3 : DataType::f8_e5m2;
  }
  return e4m3 ? DataType::f8_e4m3_fnuz : DataType::f8_e5m2_fnuz;
}

constexpr int operand_bytes(AtomKind kind) {
  return kind <= AtomKind::s8 ? 1 : kind <= AtomKind::f16 ? 2 : 4;
}

constexpr Instruction instruction_of(Architecture architecture, AtomKind kind) {
  const Traits traits = traits_of(architecture);
  const Instruction matrix = traits.matrix;
  if (kind < AtomKind::s8) return traits.f8 == F8Types::none ? Instruction::none : matrix;
  if (kind == AtomKind::tf32) return matrix == Instruction::mma ? matrix : Instruction::none;
  if (kind == AtomKind::f32) return matrix == Instruction::mfma ? matrix : Instruction::fma;
  return kind == AtomKind::s8 && matrix == Instruction::none ? Instruction::fma : matrix;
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

// RDNA's waves have too few registers for 64 by 64 sums, so twice as many share a tile there.
constexpr Tile tile_of(Architecture architecture, int index) {
  Tile tile = tile_of(index);
  if (traits_of(architecture).matrix == Instruction::wmma && tile.rows == 128) tile.waves_down *= 2;
  return tile;
}

// Each kernel costs build time. Only the 16-bit atoms are starved by a tile below the largest.
// NVIDIA's f8 atoms have one tile, and in the others bf16 stands in.
constexpr bool is_built(Architecture architecture, AtomKind kind, int tile) {
  if (instruction_of(architecture, kind) == Instruction::none) return false;
  if (kind < AtomKind::s8 && copies_asynchronously(architecture)) return tile_of(tile).rows == 64;
  return tile_of(tile).rows <= 128 ||
         (operand_bytes(kind) == 2 && instruction_of(architecture, kind) != Instruction::wmma);
}

// Whether that kernel has a loop of its own for two dense factors.
constexpr bool has_dense_loop(Architecture architecture, AtomKind kind, int tile) {
  return instruction_of(architecture, kind) != Instruction::fma && tile_of(tile).rows >= 64;
}

// Whether that loop also takes factors whose lines are contiguous, and not their depth.
constexpr bool takes_transposed(Architecture architecture, AtomKind kind, int tile) {
  return has_dense_loop(architecture, kind, tile) && operand_bytes(kind) == 2;
}

// Hopper's own kernel takes s8, bf16 and f16, in tiles of 128 or 256 columns. Eight waves multiply,
// and one of four more fetches.
inline constexpr int kWarpgroupRows = 128, kMultiplyingWaves = 8, kWarpgroupKernels = 6;

constexpr Tile warpgroup_tile(int columns) {
  return {kWarpgroupRows, columns, kMultiplyingWaves, 1};
}

// Kernels are numbered: these first, then the tile kernels, and then Hopper's.
enum Kernel : int {
  kDepthwiseKernel,
  kPackKernel,
  kClearKernel,
  kPointersKernel,
  kExpandKernel,
  kFirstTileKernel
};

inline constexpr int kFirstWarpgroupKernel = kFirstTileKernel + kAtomKinds * kTiles;
inline constexpr int kKernels = kFirstWarpgroupKernel + kWarpgroupKernels;

constexpr int warpgroup_kernel_number(AtomKind kind, int columns) {
  return kFirstWarpgroupKernel + (static_cast<int>(kind) - static_cast<int>(AtomKind::s8)) * 2 +
         columns / 256;
}
constexpr int columns_of_kernel(int kernel) { return 128 << (kernel - kFirstWarpgroupKernel) % 2; }

constexpr int tile_kernel_number(AtomKind kind, int tile) {
  return kFirstTileKernel + static_cast<int>(kind) * kTiles + tile;
}
constexpr AtomKind atom_of_kernel(int kernel) {
  if (kernel >= kFirstWarpgroupKernel) {
    return static_cast<AtomKind>(static_cast<int>(AtomKind::s8) +
                                 (kernel - kFirstWarpgroupKernel) / 2);
  }
  return static_cast<AtomKind>((kernel - kFirstTileKernel) / kTiles);
}
constexpr int tile_of_kernel(int kernel) { return (kernel - kFirstTileKernel) % kTiles; }

constexpr bool is_built(Architecture architecture, int kernel) {
  if (kernel >= kFirstWarpgroupKernel) return architecture == Architecture::sm_90;
  return kernel < kFirstTileKernel ||
         is_built(architecture, atom_of_kernel(kernel), tile_of_kernel(kernel));
}

constexpr int threads_of(Architecture architecture, int kernel) {
  if (kernel >= kFirstWarpgroupKernel) return 32 * (kMultiplyingWaves + 4);
  if (kernel >= kFirstTileKernel)
    return tile_of(architecture, tile_of_kernel(kernel)).threads(architecture);
  return kernel == kPackKernel ? 128 : 64;
}

}  // namespace assay::optimized::gpu
