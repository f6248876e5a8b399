// The tasks of an algorithm that splits no sum, and keeps what it made of A while its rows stay.
#pragma once

#include <algorithm>

#include "optimized/cpu/tiling/tiling.h"

namespace assay::optimized {

struct RowTask {
  Index batch = 0;
  Index rows = 0;  // The number of its block of rows, over all batches.
  OutputBlock block;
};

// Neighbouring tasks share their rows.
inline RowTask row_task(const Nest& nest, const Tiling& tiling, Index task) {
  const Index rows = task / tiling.column_blocks, batch = rows / tiling.rows.blocks();
  const Index first = task % tiling.column_blocks * tiling.column_block;
  return {batch,
          rows,
          {nest.batch_offsets(batch) + nest.column_offsets(first),
           tiling.rows.box(rows % tiling.rows.blocks()),
           {first, std::min(first + tiling.column_block, nest.column.extent)}}};
}

}  // namespace assay::optimized
