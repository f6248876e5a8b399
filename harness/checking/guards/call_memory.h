// All the memory of one call: tensors, packed weights and workspace. A second one shares the
// first one's constants and packed weights, and has the rest at addresses of its own.
//
// With a device, each buffer has a mirror there, canaries and all, and calls get the mirrors. The
// results are copied back, so that everything is still judged on the host.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "assay/plugin.h"
#include "harness/checking/guards/device.h"
#include "harness/checking/guards/tensor_buffer.h"

namespace assay::checking {

// What the output and the workspace hold before a call.
enum class Poison {
  nan,     // Spreads through any arithmetic that reads it.
  number,  // Survives a maximum, and differs from `nan` wherever a store is missing.
  zeros    // What a harness without poison has.
};

// What a plan asks of its memory.
struct Needs {
  Index packed_bytes = 0, workspace_bytes = 0;
  Contract contract;
  const AssayDevice* device = nullptr;

  bool operator==(const Needs&) const = default;
};

class CallMemory {
 public:
  // The signature must outlive this.
  CallMemory(const Signature& specs, const Needs& needs, bool roomy);
  CallMemory(const Signature& specs, const CallMemory& first);

  bool suits(const Needs& needs) const { return needs == needs_; }

  // Places and fills what is not shared. The data set is kept for the calls below.
  void load(DataSet data, Placement placement, Poison poison);

  // Gives the inputs that are not constant new contents, where they are.
  void renew(DataSet data, Poison poison);
  void renew_input(std::size_t index, std::shared_ptr<const TensorData> contents);

  // Makes the outputs and the workspace as they should be before a call.
  void reset(Poison poison);
  void poison_workspace(Poison poison);

  AssayCall call_to_prepare() const;
  AssayCall call_to_run() const;

  // After `run`: waits for a device, and brings back what the call may write.
  void collect() const;

  // After `prepare`: the packed weights must now stay as they are.
  void seal_packed();

  // Throws a Finding if a call wrote anywhere but to its outputs and workspace.
  void require_intact() const;

  const DataSet& data() const { return data_; }
  const TensorBuffer& tensor(std::size_t index) const { return *tensors_[index]; }
  const std::vector<std::size_t>& outputs() const { return outputs_; }
  const Region& packed() const { return packed_->region; }
  const Region& workspace() const { return workspace_; }
  std::uint64_t hash_of_outputs() const;
  const DeviceStream* stream() const { return stream_.get(); }  // Null without a device.

 private:
  struct Packed {
    Packed(const Needs& needs, bool roomy);
    Region region;
    std::uint64_t hash = 0;
  };

  CallMemory(const Signature& specs, const Needs& needs, bool roomy, const CallMemory* first);

  // Buffers are numbered: the tensors, the packed weights, the workspace.
  std::size_t packed_number() const { return tensors_.size(); }
  std::size_t workspace_number() const { return tensors_.size() + 1; }
  const Region& region(std::size_t number) const;
  bool is_own(std::size_t number) const;
  std::byte* address(std::size_t number) const;  // As a call gets it.
  void copy(std::size_t number, Towards towards) const;

  Needs needs_;
  bool is_first_;
  std::vector<std::shared_ptr<TensorBuffer>> tensors_;
  std::vector<std::size_t> outputs_;
  std::shared_ptr<Packed> packed_;
  Region workspace_;
  DataSet data_;
  std::vector<void*> pointers_, constant_pointers_;
  std::vector<std::shared_ptr<Mirror>> mirrors_;
  std::unique_ptr<DeviceStream> stream_;
};

}  // namespace assay::checking
