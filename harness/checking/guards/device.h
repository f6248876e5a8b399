// The harness's side of a plug-in's device: its memory, a stream, and mirrors of guarded regions.
// All throw std::runtime_error with the runtime's message.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/plugin.h"
#include "harness/checking/guards/region.h"

namespace assay::checking {

AssayDeviceInfo open_device(const AssayDevice& device);

using DeviceHandle = std::unique_ptr<void, void (*)(void*)>;

// Aligned to this.
inline constexpr Index kDeviceAlignment = 256;
DeviceHandle allocate_on(const AssayDevice& device, Index bytes, std::string_view purpose);

class DeviceStream {
 public:
  explicit DeviceStream(const AssayDevice& device);
  ~DeviceStream();

  const AssayDevice& device() const { return device_; }
  void* handle() const { return stream_.get(); }

  // Queues it.
  void copy(void* to, const void* from, Index bytes) const;

  // A kernel's fault spoils every later call of its process. So where this or `copy` finds one, it
  // ends the process, as the same fault would on the host, and the supervisor starts another.
  void wait() const;

  double seconds_of(const std::function<void()>& queue) const;

 private:
  const AssayDevice& device_;
  DeviceHandle stream_, first_event_, second_event_;
};

enum class Towards { device, host };

// A region's twin on the device, as misaligned as the region is at the time.
class Mirror {
 public:
  using Ranges = std::vector<std::pair<Index, Index>>;  // Of offsets from data().

  Mirror(const AssayDevice& device, const Region& region);  // The region must outlive it.

  std::byte* data() const;

  // After all that the stream holds, and complete on return.
  void copy(const Ranges& ranges, Towards towards, const DeviceStream& stream) const;

 private:
  const Region& region_;
  DeviceHandle memory_;
};

}  // namespace assay::checking
