#include "harness/emulation/gpu/matrix.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <tuple>
#include <type_traits>
#include <vector>

namespace assay::emulation::gpu {
namespace {

constexpr int kRows = 16, kMostColumns = 16, kMostDepth = 64;

int in_register(DataType type) { return static_cast<int>(4 / size_of(type)); }

// An instruction's lane maps and conversions, worked out once.
struct Decoded {
  struct Operand {
    int bytes = 0, in_lane = 0;
    std::vector<std::uint16_t> places;  // Of each lane's each element, in the matrix.
    std::vector<float> values;          // Of each code, for a type narrower than 32 bits.
    std::uint32_t kept_bits = ~0U;      // Of a wider one.
  };
  Operand a, b;
  std::vector<std::uint16_t> d;
};

Decoded::Operand decode_operand(const MatrixInstruction& instruction, DataType type, int cells,
                                decltype(&cell_of_a) cell_of, int pitch) {
  cells *= instruction.copies();
  Decoded::Operand operand{static_cast<int>(size_of(type)), cells / instruction.lanes()};
  for (int i = 0; i < cells; ++i) {
    const Cell cell = cell_of(instruction, i / operand.in_lane, i % operand.in_lane);
    operand.places.push_back(cell.row * pitch + cell.column);
  }
  if (type == DataType::tf32) operand.kept_bits = 0xffffe000;
  const double least_normal = std::ldexp(1, 1 - float_format(type).bias);
  for (std::uint32_t code = 0; operand.bytes < 4 && code < 1U << 8 * operand.bytes; ++code) {
    const double value = decode(type, code);
    const bool lost = instruction.flushes_subnormals && std::abs(value) < least_normal;
    operand.values.push_back(lost ? 0 : static_cast<float>(value));
  }
  return operand;
}

const Decoded& decoded(const MatrixInstruction& instruction) {
  thread_local std::map<std::tuple<Family, DataType, DataType, int, bool>, Decoded> all;
  const auto [place, is_new] = all.try_emplace({instruction.family, instruction.a, instruction.b,
                                                instruction.depth, instruction.flushes_subnormals});
  Decoded& made = place->second;
  if (!is_new) return made;
  const int depth = instruction.depth, columns = instruction.columns();
  made.a = decode_operand(instruction, instruction.a, kRows * depth, cell_of_a, depth);
  made.b = decode_operand(instruction, instruction.b, depth * columns, cell_of_b, columns);
  for (int i = 0, in_lane = instruction.sums_in_lane(); i < kRows * columns; ++i) {
    const Cell cell = cell_of_d(instruction, i / in_lane, i % in_lane);
    made.d.push_back(cell.row * columns + cell.column);
  }
  return made;
}

template <class Code>
void collect(const Decoded::Operand& operand, std::span<const LaneRegisters> lanes,
             const void* LaneRegisters::*registers, float* matrix) {
  const std::uint16_t* place = operand.places.data();
  for (const LaneRegisters& lane : lanes) {
    for (int element = 0; element < operand.in_lane; ++element) {
      Code code;
      std::memcpy(&code, static_cast<const Code*>(lane.*registers) + element, sizeof code);
      if constexpr (sizeof code == 4) {
        matrix[*place++] = std::bit_cast<float>(code & operand.kept_bits);
      } else {
        matrix[*place++] = operand.values[code];
      }
    }
  }
}

void collect_any(const Decoded::Operand& operand, std::span<const LaneRegisters> lanes,
                 const void* LaneRegisters::*registers, float* matrix) {
  if (operand.bytes == 4) return collect<std::uint32_t>(operand, lanes, registers, matrix);
  if (operand.bytes == 2) return collect<std::uint16_t>(operand, lanes, registers, matrix);
  collect<std::uint8_t>(operand, lanes, registers, matrix);
}

// Two rows' worth of AMD's columns or four of NVIDIA's stay in registers. Up to 64 products of
// 8-bit integers are exact in f32 too.
template <int kColumns>
void multiply_matrices(const float* a, const float* b, int depth, float* products) {
  using Row = float __attribute__((vector_size(16), aligned(4)));
  constexpr int kParts = kColumns / 4, kAtOnce = 8 / kParts;
  for (int row = 0; row < kRows; row += kAtOnce) {
    Row sums[kAtOnce * kParts] = {};
    for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 8
      for (int i = 0; i < kAtOnce * kParts; ++i) {
        Row right;
        std::memcpy(&right, b + k * kColumns + i % kParts * 4, sizeof right);
        sums[i] += a[(row + i / kParts) * depth + k] * right;
      }
    }
    std::memcpy(products + row * kColumns, sums, sizeof sums);
  }
}

template <class Sum, int kSumsInLane>
void add_products(const Decoded& maps, const float* products, bool flushes,
                  std::span<const LaneRegisters> lanes) {
  const std::uint16_t* place = maps.d.data();
  for (const LaneRegisters& lane : lanes) {
    std::array<Sum, kSumsInLane> sums;
    std::memcpy(sums.data(), lane.d, sizeof sums);
    for (Sum& sum : sums) {
      if constexpr (std::is_same_v<Sum, float>) {
        sum += products[*place++];
        if (flushes && std::abs(sum) < std::numeric_limits<float>::min()) sum = 0;
      } else {
        sum += static_cast<std::int32_t>(products[*place++]);
      }
    }
    std::memcpy(lane.d, sums.data(), sizeof sums);
  }
}

bool halves_agree(const Decoded& maps, std::span<const LaneRegisters> lanes) {
  const std::size_t bytes = std::size_t{1} * maps.a.bytes * maps.a.in_lane;
  for (std::size_t lane = 0; lane < 16; ++lane) {
    if (std::memcmp(lanes[lane].a, lanes[lane + 16].a, bytes) != 0) return false;
    if (std::memcmp(lanes[lane].b, lanes[lane + 16].b, bytes) != 0) return false;
  }
  return true;
}

// On AMD a lane has one row of A or one column of B, and these depths of it.
int amd_depth(const MatrixInstruction& instruction, int lane, int element) {
  if (instruction.family == Family::rdna3) return element;
  return lane / 16 * (instruction.depth * 16 / instruction.lanes()) + element;
}

}  // namespace

// On NVIDIA, each group of 4 lanes has a row or a column; its registers cover half of the depth at
// a time.
Cell cell_of_a(const MatrixInstruction& instruction, int lane, int element) {
  if (instruction.family != Family::nvidia)
    return {lane % 16, amd_depth(instruction, lane, element)};
  const int run = in_register(instruction.a), number = element / run;
  return {(lane >> 2) + (number & 1) * 8,
          lane % 4 * run + element % run + (number >> 1) * instruction.depth / 2};
}

Cell cell_of_b(const MatrixInstruction& instruction, int lane, int element) {
  if (instruction.family != Family::nvidia)
    return {amd_depth(instruction, lane, element), lane % 16};
  const int run = in_register(instruction.b);
  return {lane % 4 * run + element % run + element / run * instruction.depth / 2, lane >> 2};
}

Cell cell_of_d(const MatrixInstruction& instruction, int lane, int element) {
  if (instruction.family == Family::nvidia) {
    return {(lane >> 2) + (element >= 2 ? 8 : 0), lane % 4 * 2 + (element & 1)};
  }
  if (instruction.family == Family::rdna3) return {2 * element + lane / 16, lane % 16};
  return {instruction.sums_in_lane() * (lane / 16) + element, lane % 16};
}

bool multiply(const MatrixInstruction& instruction, std::span<const LaneRegisters> lanes) {
  const Decoded& maps = decoded(instruction);
  if (instruction.copies() == 2 && !halves_agree(maps, lanes)) return false;
  std::array<float, kRows * kMostDepth> a, b;
  std::array<float, kRows * kMostColumns> products;
  collect_any(maps.a, lanes, &LaneRegisters::a, a.data());
  collect_any(maps.b, lanes, &LaneRegisters::b, b.data());
  const auto product = instruction.columns() == 8 ? multiply_matrices<8> : multiply_matrices<16>;
  product(a.data(), b.data(), instruction.depth, products.data());
  const bool four = instruction.sums_in_lane() == 4;
  const auto add = instruction.a == DataType::s8
                       ? (four ? add_products<std::uint32_t, 4> : add_products<std::uint32_t, 8>)
                       : (four ? add_products<float, 4> : add_products<float, 8>);
  add(maps, products.data(), instruction.flushes_subnormals, lanes);
  return true;
}

// Lanes 8m to 8m + 7 name the rows of matrix m. Four lanes in a row share each of them, or with
// .trans each of its columns.
void load_matrices(std::span<const LaneRegisters> lanes, bool transposed) {
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    for (std::size_t element = 0; element < 8; ++element) {
      std::size_t row = lane / 4, column = lane % 4 * 2 + element % 2;
      if (transposed) std::swap(row, column);
      const auto* from = static_cast<const std::byte*>(lanes[element / 2 * 8 + row].a);
      std::memcpy(static_cast<std::byte*>(lanes[lane].d) + 2 * element, from + 2 * column, 2);
    }
  }
}

}  // namespace assay::emulation::gpu
