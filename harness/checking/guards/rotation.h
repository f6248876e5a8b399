// A device has no instruction that flushes its caches. So cold calls take turns over copies of all
// their buffers, so many that each has left the caches before its next turn.
#pragma once

#include <vector>

#include "harness/checking/guards/call_memory.h"

namespace assay::checking {

class Rotation {
 public:
  // Copies the call's mirrors as they are now. Both arguments must outlive this.
  Rotation(const Signature& specs, const CallMemory& buffers);
  ~Rotation();

  // Points both calls at the next copy, until this is called again.
  void advance(AssayCall& run, AssayCall& prepare);

  // Gives the present copy the result's first contents again.
  void restore_result() const;

  // Puts the present copy's result in the place of those, where the call's memory collects it.
  void hand_back_result() const;

 private:
  std::byte* address(std::size_t buffer) const;

  const Signature& specs_;
  const CallMemory& buffers_;
  std::vector<Index> offsets_;  // Of each tensor, the packed weights and the workspace, in a copy.
  Index pitch_ = 0, copies_ = 0, turn_ = 0;
  DeviceHandle memory_{nullptr, nullptr};
  std::vector<void*> pointers_, constant_pointers_;
};

}  // namespace assay::checking
