#include "harness/checking/guards/device.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "harness/checking/backend_plan.h"

namespace assay::checking {
namespace {

// Room for the canaries, and for a stray write to land in something that is not another buffer.
// It is also the widest alignment that a contract may ask for.
constexpr Index kMargin = 4096;

template <class... Parameters, class... Given>
void call(std::string_view what, AssayStatus (*entry)(Parameters...), Given... given) {
  AssayText message{};
  if (entry(given..., &message) == ASSAY_OK) return;
  throw std::runtime_error(fmt::format("{}{}", what, text_of(message)));
}

template <class... Parameters, class... Given>
void call_or_abort(AssayStatus (*entry)(Parameters...), Given... given) {
  AssayText message{};
  if (entry(given..., &message) == ASSAY_OK) return;
  fmt::print(stderr, "the device reported a fault: {}\n", text_of(message));
  std::abort();
}

DeviceHandle create(std::string_view what, AssayStatus (*entry)(void**, AssayText*),
                    void (*destroy)(void*)) {
  void* handle = nullptr;
  call(what, entry, &handle);
  return {handle, destroy};
}

}  // namespace

AssayDeviceInfo open_device(const AssayDevice& device) {
  AssayDeviceInfo info{.size = sizeof info};
  call("", device.open, &info);
  return info;
}

DeviceHandle allocate_on(const AssayDevice& device, Index bytes, std::string_view purpose) {
  void* memory = nullptr;
  call(fmt::format("cannot reserve {} bytes of device memory for {}: ", bytes, purpose),
       device.allocate, &memory, bytes);
  return {memory, device.release};
}

DeviceStream::DeviceStream(const AssayDevice& device)
    : device_(device),
      stream_(create("cannot create a stream: ", device.create_stream, device.destroy_stream)),
      first_event_(create("cannot create an event: ", device.create_event, device.destroy_event)),
      second_event_(create("cannot create an event: ", device.create_event, device.destroy_event)) {
}

// A call that failed may have queued work, on memory that is about to go.
DeviceStream::~DeviceStream() { wait(); }

void DeviceStream::copy(void* to, const void* from, Index bytes) const {
  if (bytes > 0) call_or_abort(device_.copy, to, from, bytes, handle());
}

void DeviceStream::wait() const { call_or_abort(device_.wait, handle()); }

double DeviceStream::seconds_of(const std::function<void()>& queue) const {
  call_or_abort(device_.record, first_event_.get(), handle());
  queue();
  call_or_abort(device_.record, second_event_.get(), handle());
  wait();
  double seconds = 0;
  call("cannot read the events: ", device_.elapsed, &seconds, first_event_.get(),
       second_event_.get());
  return seconds;
}

Mirror::Mirror(const AssayDevice& device, const Region& region)
    : region_(region),
      memory_(allocate_on(device, region.bytes() + region.readable_after() + 4 * kMargin,
                          region.label())) {}

std::byte* Mirror::data() const {
  auto* const first = static_cast<std::byte*>(memory_.get()) + kMargin;
  const auto address = [](const std::byte* data) { return reinterpret_cast<std::uintptr_t>(data); };
  return first + (address(region_.data()) - address(first)) % kMargin;
}

void Mirror::copy(const Ranges& ranges, Towards towards, const DeviceStream& stream) const {
  std::byte *to = data(), *from = region_.data();
  if (towards == Towards::host) std::swap(to, from);
  for (const auto& [begin, end] : ranges) stream.copy(to + begin, from + begin, end - begin);
  stream.wait();
}

}  // namespace assay::checking
