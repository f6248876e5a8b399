#include "optimized/gpu/algorithms/program.h"

#include <algorithm>

namespace assay::optimized::gpu {
namespace {

// A plain implicit GEMM needs no buffer, so there is always a schedule within this.
constexpr double kLargestBuffer = 0x1p32;

}  // namespace

Program begin_program(const DeviceInfo& device, std::size_t tensor_count) {
  Program program{.device = device, .tensor_count = tensor_count};
  constexpr Index kInlineTensors = kInlineSlots - kFirstTensorSlot;
  const Index listed = static_cast<Index>(tensor_count) - kInlineTensors;
  if (listed <= 0) return program;
  program.workspace.add<void*>(listed);
  for (Index done = 0; done < listed; done += kInlineTensors) {
    program.run.push_back({kPointersKernel,
                           1,
                           {.output = {.out = {kWorkspaceSlot, done * Index{sizeof(void*)}}},
                            .count = std::min(kInlineTensors, listed - done)},
                           static_cast<std::size_t>(kInlineTensors + done)});
  }
  return program;
}

BufferOffset reserve(Program& program, Slot buffer, const Dims& extents, Index element_bytes) {
  BufferLayout& layout = buffer == kPackedSlot ? program.packed : program.workspace;
  auto bytes = static_cast<double>(element_bytes);
  for (const Index extent : extents) bytes *= static_cast<double>(extent);
  if (static_cast<double>(layout.bytes()) + bytes > kLargestBuffer) {
    throw ScheduleError("its copies and partial sums would take more than 4 GiB");
  }
  return {buffer, layout.add<std::byte>(static_cast<Index>(bytes)).offset};
}

Index add_table(Program& program, std::span<const std::byte> bytes) {
  std::vector<std::byte>& tables = program.tables;
  const Index offset = round_up(static_cast<Index>(tables.size()), kChunkBytes);
  tables.resize(offset);
  tables.insert(tables.end(), bytes.begin(), bytes.end());
  return offset;
}

Product product_of(const Stage& stage) {
  const auto place_of = [](std::size_t tensor) {
    return BufferOffset{kFirstTensorSlot + static_cast<int>(tensor)};
  };
  const auto input_of = [&](const Factor& factor) {
    return Input{.place = factor.tensor ? place_of(*factor.tensor) : BufferOffset{},
                 .type = factor.type,
                 .may_round_to = factor.may_round_to,
                 .zero_point = factor.zero_point,
                 .constant = factor.constant,
                 .narrow_range = factor.type == DataType::f16 || size_of(factor.type) == 1};
  };
  Product product{.inputs = {input_of(stage.a), input_of(stage.b)},
                  .out = place_of(stage.epilogue.out.tensor),
                  .epilogue = stage.epilogue};
  for (const Contraction& contraction : stage.contractions) product.nests.push_back({contraction});
  return product;
}

}  // namespace assay::optimized::gpu
