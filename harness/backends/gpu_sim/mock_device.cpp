// A plug-in for device_test: the GPU library on a make-believe device, which holds the harness to
// what a real one would. Its pointers are of no use to the host, and nothing on a stream happens
// until someone waits. MOCK_FAULT plants a fault.
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/backends/gpu/gpu_plan.h"
#include "harness/backends/gpu_sim/simulated_device.h"
#include "optimized/gpu/kernels/job.h"

namespace assay::gpu_sim {
namespace {

using plugin::detail::status_of;
using Queue = std::vector<std::function<void()>>;

constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62;

bool has_fault(std::string_view fault) {
  const char* planted = std::getenv("MOCK_FAULT");
  return planted != nullptr && planted == fault;
}

std::byte* reach(const void* pointer) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(pointer) & ~kDeviceBit);
}

AssayStatus enqueue(void* stream, std::function<void()> work) {
  static_cast<Queue*>(stream)->push_back(std::move(work));
  return ASSAY_OK;
}

// A run takes a millisecond, or three where the source is not among the last few used. With the
// fault `latency`, the launch after an event on an idle stream takes a second to arrive.
double clock_seconds = 0;

void note_run(const void* source) {
  static std::mutex mutex;
  static std::set<const void*> cached;
  const std::lock_guard lock(mutex);
  if (cached.size() > 4) cached.clear();
  clock_seconds += cached.insert(source).second ? 3e-3 : 1e-3;
}

const AssayDevice kDevice = {
    .size = sizeof(AssayDevice),
    .open =
        [](AssayDeviceInfo* info, AssayText* message) {
          return status_of(message, [&] {
            if (has_fault("absent")) throw std::runtime_error("no mock device was found");
            *info = {sizeof *info, {"Mock GPU"}, {"gfx1100"}, 1 << 18};
          });
        },
    .allocate =
        [](void** memory, std::uint64_t bytes, AssayText* /*message*/) {
          void* block = std::aligned_alloc(256, round_up(static_cast<Index>(bytes), 256));
          *memory = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(block) | kDeviceBit);
          return block != nullptr ? ASSAY_OK : ASSAY_FAILED;
        },
    .release = [](void* memory) { std::free(reach(memory)); },
    .create_stream = [](void** stream,
                        AssayText* /*message*/) { return *stream = new Queue, ASSAY_OK; },
    .destroy_stream = [](void* stream) { delete static_cast<Queue*>(stream); },
    .wait =
        [](void* stream, AssayText* message) {
          return status_of(message, [&] {
            for (const auto& work : std::exchange(*static_cast<Queue*>(stream), {})) work();
          });
        },
    .copy =
        [](void* to, const void* from, std::uint64_t bytes, void* stream, AssayText* /*message*/) {
          return enqueue(stream, [=] { std::memcpy(reach(to), reach(from), bytes); });
        },
    .create_event = [](void** event,
                       AssayText* /*message*/) { return *event = new double, ASSAY_OK; },
    .destroy_event = [](void* event) { delete static_cast<double*>(event); },
    .record =
        [](void* event, void* stream, AssayText* /*message*/) {
          const double latency =
              has_fault("latency") && static_cast<Queue*>(stream)->empty() ? 1 : 0;
          return enqueue(stream, [=] {
            *static_cast<double*>(event) = clock_seconds;
            clock_seconds += latency;
          });
        },
    .elapsed =
        [](double* seconds, void* first, void* second, AssayText* /*message*/) {
          *seconds = *static_cast<double*>(second) - *static_cast<double*>(first);
          return ASSAY_OK;
        }};

class QueuedDevice : public SimulatedDevice {
 public:
  using SimulatedDevice::SimulatedDevice;

  void launch(int kernel, Index blocks, const optimized::gpu::Job& given,
              optimized::gpu::Stream stream) const override {
    optimized::gpu::Job job = given;
    for (std::byte*& buffer : job.buffers) buffer = reach(buffer);
    enqueue(stream, [=, this] { SimulatedDevice::launch(kernel, blocks, job, nullptr); });
  }
};

class MockPlan : public GpuPlan {
 public:
  using GpuPlan::GpuPlan;

  static const AssayDevice* device() { return &kDevice; }

  static plugin::StartInfo start(const plugin::Settings& settings) {
    use(std::make_unique<QueuedDevice>(optimized::gpu::DeviceInfo{.name = "Mock GPU"}), "mock",
        settings.isa, settings.database);
    return {};
  }

  void run(const plugin::Call& call) const {
    void* const source = call.tensors()[0];
    if (source == reach(source)) throw std::runtime_error("a pointer is the host's");
    if (!has_fault("unwritten")) GpuPlan::run(call);
    enqueue(call.stream(),
            [source, result = reach(call.tensors()[2]), packed = reach(call.packed()),
             past_workspace = reach(call.workspace()) + workspace_bytes] {
              note_run(source);
              if (has_fault("underrun")) result[-1] = {};
              if (has_fault("gap")) result[100] = {};
              if (has_fault("workspace")) *past_workspace = {};
              if (has_fault("input")) *reach(source) ^= std::byte{1};
              if (has_fault("packed")) *packed ^= std::byte{1};
              if (has_fault("illegal")) throw std::runtime_error("an illegal address");
            });
  }
};

}  // namespace
}  // namespace assay::gpu_sim

ASSAY_PLUGIN("mock", assay::gpu_sim::MockPlan)
