// The state of the processor's caches, for timing a kernel whose data has to come from memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// A size of which the caches that so many threads can reach hold only a small part.
Index bytes_beyond_caches(int threads);

// Afterwards none of this memory is in any core's cache.
void flush_from_caches(const std::vector<std::span<const std::byte>>& memory);

// The same for this process's heap and anonymous mappings. No other thread may be freeing memory.
void flush_private_memory();

}  // namespace assay
