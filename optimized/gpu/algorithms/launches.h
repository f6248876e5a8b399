// One function for each kernel: it appends the launch that computes a product as it stands.
#pragma once

#include "optimized/gpu/algorithms/program.h"
#include "optimized/gpu/algorithms/recipe.h"

namespace assay::optimized::gpu {

void add_to_run(Program& program, const Launch& launch, const std::vector<Part>& parts);

struct Tiling {
  Launch launch;
  std::vector<Part> parts;
};

// The launch that add_tiles would add, if its kernel's tile had this shape.
Tiling tiling_of(Program& program, const Product& product, const Recipe& recipe, int tile,
                 const Tile& shape);

// The nests' depths are in order.
void add_tiles(Program& program, const Product& product, const Recipe& recipe, int tile);

void add_depthwise(Program& program, const Product& product);

// Each copy is a nest whose rows are its lines: `a` is the input and `b` the destination.
void add_pack(Program& program, const Input& input, DataType held, Slot buffer,
              const std::vector<Nest>& copies);

// The nests are the copies: `a` is the source, `b` its packed coordinates and `out` the
// destination.
void add_expand(Program& program, const Product& copying, const Expansion& expansion);

void add_clear(Program& program, const BufferOffset& place, Index words);

}  // namespace assay::optimized::gpu
