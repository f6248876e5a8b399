#include "harness/checking/guards/rotation.h"

#include <algorithm>

namespace assay::checking {

Rotation::Rotation(const Signature& specs, const CallMemory& buffers)
    : specs_(specs), buffers_(buffers), pointers_(specs.size()), constant_pointers_(specs.size()) {
  const DeviceStream& stream = *buffers.stream();
  const AssayCall first = buffers.call_to_run();
  std::vector<std::pair<const void*, Index>> parts;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    parts.emplace_back(first.tensors[i], specs[i].bytes());
  }
  parts.emplace_back(first.packed, buffers.packed().bytes());
  parts.emplace_back(first.workspace, buffers.workspace().bytes());
  for (const auto& buffer : parts) {
    offsets_.push_back(pitch_);
    pitch_ += round_up(std::max<Index>(buffer.second, 1), kDeviceAlignment);
  }

  const auto cache_bytes = static_cast<Index>(open_device(stream.device()).cache_bytes);
  copies_ = 1 + ceil_div(2 * cache_bytes, pitch_);
  memory_ = allocate_on(stream.device(), copies_ * pitch_, "cold timing");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    stream.copy(address(i), parts[i].first, parts[i].second);
  }
  for (Index made = 1; made < copies_; made *= 2) {
    stream.copy(address(0) + made * pitch_, address(0), std::min(made, copies_ - made) * pitch_);
  }
  stream.wait();
}

Rotation::~Rotation() { buffers_.stream()->wait(); }

std::byte* Rotation::address(std::size_t buffer) const {
  return static_cast<std::byte*>(memory_.get()) + turn_ * pitch_ + offsets_[buffer];
}

void Rotation::advance(AssayCall& run, AssayCall& prepare) {
  turn_ = (turn_ + 1) % copies_;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    pointers_[i] = address(i);
    constant_pointers_[i] = specs_[i].constant ? address(i) : nullptr;
  }
  run.tensors = pointers_.data();
  run.packed = address(specs_.size());
  run.workspace = address(specs_.size() + 1);
  prepare = run;
  prepare.tensors = constant_pointers_.data();
}

void Rotation::restore_result() const {
  buffers_.stream()->copy(address(kResult), buffers_.call_to_run().tensors[kResult],
                          specs_[kResult].bytes());
}

void Rotation::hand_back_result() const {
  buffers_.stream()->copy(buffers_.call_to_run().tensors[kResult], address(kResult),
                          specs_[kResult].bytes());
}

}  // namespace assay::checking
