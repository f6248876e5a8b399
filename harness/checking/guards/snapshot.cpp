#include "harness/checking/guards/snapshot.h"

#include <fmt/core.h>

#include "harness/checking/judging/pattern.h"

namespace assay::checking {

Snapshot::Snapshot(const CallMemory& memory) : hash_(memory.hash_of_outputs()) {
  constexpr Index kLargestCopy = 1 << 23;  // Bytes.
  for (const std::size_t i : memory.outputs()) {
    const TensorBuffer& output = memory.tensor(i);
    if (output.spec().bytes() > kLargestCopy) break;
    copies_.emplace_back(output.data(), output.data() + output.spec().bytes());
  }
}

std::string Snapshot::difference(const CallMemory& memory) const {
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    const TensorBuffer& output = memory.tensor(memory.outputs()[i]);
    const TensorSpec& spec = output.spec();
    for (Index position = 0; position < element_count(spec.view); ++position) {
      const std::uint32_t before =
          load_code(spec.type, copies_[i].data(), offset_of(spec.view, position));
      const std::uint32_t now = output.code_at(position);
      if (now == before) continue;
      return fmt::format("{} was {} and then {}", element_name(spec, position),
                         number_text(decode(spec.type, before)),
                         number_text(decode(spec.type, now)));
    }
  }
  return "the outputs differ";
}

}  // namespace assay::checking
