// The frame of a tile kernel: the loop over tiles, and partial sums on their way in and out.
#include <optional>
#include <stdexcept>

#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/kernels.h"
#include "optimized/cpu/neon/tile.h"

namespace assay::optimized::neon {
namespace {

// Partial sums can be read in whole quads.
Index partial_sums(const TileCall& call, int row) { return call.at.sums + row_of(call, row).sums; }

template <class Combine>
void take_partial_sums(const TileCall& call, Tile& tile, Combine combine) {
  for (int row = 0; row < tile.rows; ++row) {
    for (Index quad = 0; quad < tile.quads; ++quad)
      combine(tile.row(row)[quad], read<Quad>(partial_sums(call, row) + quad * kQuadBytes));
  }
}

class Tiles final : public InterpretedKernel {
 public:
  explicit Tiles(const TileSpec& spec) : spec_(spec) {
    if (spec.rows * quads_in(spec.columns) > kMostSums)
      throw std::logic_error("the tile does not fit the registers");
    if (spec.product) product_.emplace(*spec.product, spec.rows, spec.columns);
  }

  void call(const std::array<Index, 5>& arguments) const override {
    TileCall& call = *pointer_to<TileCall>(arguments[0]);
    TileCursor& at = call.at;
    const TileCursor& step = spec_.step;
    for (; call.count > 0; --call.count) {
      run_tile(call);
      at = {at.a + step.a,     at.b + step.b,       at.sums + step.sums,      at.rows + step.rows,
            at.out + step.out, at.full + step.full, at.channel + step.channel};
    }
  }

 private:
  void run_tile(const TileCall& call) const {
    Tile tile(spec_.rows, spec_.columns);
    if (product_) {
      product_->run(call, tile);
    } else {
      take_partial_sums(call, tile, [](Quad& sum, Quad part) { sum = part; });
    }
    if (spec_.several_passes && call.add_sums) {
      const bool integers = spec_.product->recipe->sums_integers();
      take_partial_sums(call, tile, [integers](Quad& sum, Quad part) {
        sum = integers ? sum + part : bits(floats(sum) + floats(part));
      });
    }
    if (spec_.finish && (!spec_.several_passes || call.finish))
      return finish(*spec_.finish, call, tile);
    for (int row = 0; row < tile.rows; ++row)
      store_codes({partial_sums(call, row), 4, tile.columns}, tile.row(row).data());
  }

  TileSpec spec_;
  std::optional<Product> product_;
};

}  // namespace

std::unique_ptr<InterpretedKernel> make_kernel(const TileSpec& spec) {
  return std::make_unique<Tiles>(spec);
}

}  // namespace assay::optimized::neon
