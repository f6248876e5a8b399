// What the parts of a tile kernel share: the sums, which pass from one to the next in memory.
#pragma once

#include <span>
#include <vector>

#include "optimized/cpu/neon/strips.h"

namespace assay::optimized::neon {

// Row by row. The lanes of a row's last quad that lie past its columns hold anything.
struct Tile {
  Tile(int rows, int columns) : rows(rows), columns(columns), quads(quads_in(columns)) {}

  std::span<Quad> all() { return {sums, sums + Index{rows} * quads}; }
  std::span<Quad> row(Index number) { return all().subspan(number * quads, quads); }

  const int rows, columns, quads;
  Quad sums[kMostSums];
};

inline const Row& row_of(const TileCall& call, int number) {
  return pointer_to<const Row>(call.at.rows)[number];
}

// The multiplying half, as the strips that cover a tile.
class Product {
 public:
  Product(const ProductSpec& spec, int rows, int columns);

  void run(const TileCall& call, Tile& tile) const;

 private:
  struct Piece {
    void (*run)(const Strip&);
    Index a, b, sums;  // In bytes, from the tile's first column.
    int lanes;
  };

  void run_pieces(Strip& strip, Index a, Index b, Tile& tile) const;
  void run_quantised(const TileCall& call, Strip& strip, Tile& tile) const;

  ProductSpec spec_;
  std::vector<Piece> pieces_;
};

void compensate(const ProductSpec& spec, const TileCall& call, Tile& tile);

// The epilogue's steps, then the store.
void finish(const EpilogueSpec& spec, const TileCall& call, Tile& tile);

}  // namespace assay::optimized::neon
