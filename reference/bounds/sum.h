// One output's sum of products in f64, with all that its error bound needs to know of them.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "problems/contract.h"
#include "reference/bounds/dequantised.h"
#include "reference/bounds/products.h"
#include "reference/elements.h"

namespace assay::reference {

// What is known of the data, and what the plan has declared. The defaults assume nothing.
struct Assumptions {
  bool random_signs = false;   // Products cancel by chance only, as in our own fills.
  bool whole_numbers = false;  // Both factors hold integers.
  bool finite = false;         // No factor holds a NaN or an infinity.
  bool surveyed = false;       // How the products cancel is measured, as for a data file.
  Contract contract;
};

struct Sum {
  double value = 0;
  double count = 0;      // K; products with padding are not counted.
  double magnitude = 0;  // The sum of |ab|.
  double squares = 0;    // The sum of (ab)^2.
  double largest_factor = 0;
  double grain =
      1;  // Where the stored factors are whole numbers, every product is a multiple of it.

  // By how much each product may move because its inputs are narrowed or flushed.
  double drift = 0, drift_squares = 0;

  // Only of surveyed data.
  double peak = 0;       // The largest running sum.
  double coherent = 0;   // What blocks or lanes of products add up to, beyond chance.
  double f32_error = 0;  // Of adding them one by one in f32.

  // Any value is right: NaN or infinity meets padding, or an infinity meets a narrowing.
  bool open = false;
};

struct Factor {
  const Values* values = nullptr;
  std::optional<DataType> narrowed_to;       // A `compute` type.
  std::optional<DataType> flushed_in;        // Subnormals of this type may be read as zero.
  const Dequantiser* dequantiser = nullptr;  // Where `values` is one, in place of those two.
};

// Measures how the products of one sum cancel, in the ways that kernels group them: in blocks of
// neighbours, and in vector lanes.
class Survey {
 public:
  void add_block(std::span<const double> products);
  void conclude(Sum& sum) const;

 private:
  struct Group {
    double value = 0, squares = 0;
  };

  // A multiple of the vector widths, unrolled by up to four.
  std::array<Group, 192> lanes_{};
  std::size_t count_ = 0;
  double running_ = 0, peak_ = 0, blocks_beyond_chance_ = 0;
  float plain_ = 0;
};

// Holds scratch space, so each thread has its own. What it is given must outlive it.
class Summer {
 public:
  Summer(const Products& products, const std::array<Factor, 2>& factors, bool finite,
         bool surveys = false);

  // `at` has a coordinate for each axis of the result.
  Sum sum(const Dims& at, const std::array<double, 2>& zero_points);

 private:
  using Pair = std::array<Index, 2>;
  struct Loop {
    Index extent = 0;
    Pair strides{};
    Pair start{};
  };
  static constexpr std::size_t kBatch = 128;

  const Loop& pairs_at(std::size_t window, Index coordinate);
  template <class Take>
  void read_all(Pair offsets, Take take);
  template <class Take>
  void walk(std::size_t level, Pair offsets, Take& take);
  void add(std::size_t count, const std::array<double, 2>& zero_points, Sum& sum);
  void dequantise(std::size_t count, Sum& sum);
  bool depends_on_method(const Sum& sum) const;
  Index count_special(std::size_t factor, Pair offsets);

  const Products& products_;
  std::array<Factor, 2> factors_;
  bool finite_;
  std::optional<Survey> survey_;
  std::vector<Loop> summed_;
  std::vector<Pair> kept_;  // For each axis of the result.

  // For each window, the pairs of recent coordinates.
  std::vector<std::vector<std::pair<Index, Loop>>> remembered_;

  // By the window's offset. With a large stride, counting costs far more than a sum does.
  std::unordered_map<Index, Index> specials_in_window_;

  // The loops of the present sum, and the pairs that they have visited and not yet read.
  std::vector<Loop> loops_;
  std::array<std::array<Index, kBatch>, 2> queue_;
  std::array<std::array<double, kBatch>, 2> values_;
  std::size_t queued_ = 0;
  double unscaled_sum_ = 0, unscaled_magnitude_ = 0;
  double finite_magnitude_ = 0;  // Of the products that are finite.
};

// The largest power of two that divides the value.
double grain_of(double value);

// The furthest that rounding to the type, in either direction, moves a value.
double narrowing_error(DataType type, double value);

}  // namespace assay::reference
