// Backend `onednn`. Every byte that oneDNN touches is the harness's: reordered constants are the
// packed weights, and its scratchpad and any other reordered tensor are the workspace.
#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <oneapi/dnnl/dnnl_debug.h>

#include "translation.h"

// Left for the loader to find in whichever OpenMP runtime oneDNN was linked with.
extern "C" void omp_set_num_threads(int);

namespace assay::onednn {
namespace {

using plugin::Call;

struct Isa {
  std::string_view name;
  dnnl_cpu_isa_t cap;
};

constexpr std::array kIsas = {
    Isa{"portable", dnnl_cpu_isa_sse41},  // Its lowest.
    Isa{"neon", dnnl_cpu_isa_default},    // It has no cap for Arm.
    Isa{"avx2", dnnl_cpu_isa_avx2},
    Isa{"avx2_vnni", dnnl_cpu_isa_avx2_vnni},
    Isa{"avx2_vnni_2", dnnl_cpu_isa_avx2_vnni_2},
    Isa{"avx512_core", dnnl_cpu_isa_avx512_core},
    Isa{"avx512_core_vnni", dnnl_cpu_isa_avx512_core_vnni},
    Isa{"avx512_core_bf16", dnnl_cpu_isa_avx512_core_bf16},
    Isa{"avx512_core_fp16", dnnl_cpu_isa_avx512_core_fp16},
    Isa{"avx512_core_amx", dnnl_cpu_isa_avx512_core_amx},
    Isa{"avx512_core_amx_fp16", dnnl_cpu_isa_avx512_core_amx_fp16},
#if DNNL_VERSION_MAJOR > 3 || DNNL_VERSION_MINOR >= 13
    Isa{"avx10_2", dnnl_cpu_isa_avx10_2},
    Isa{"avx10_2_amx_2", dnnl_cpu_isa_avx10_2_amx_2},
#endif
};

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

Way way_of(const std::string& schedule) {
  if (schedule.empty()) return {};
  const std::string_view word = std::string_view(schedule).substr(0, schedule.find(' '));
  if (word != Way::kOwnPrimitive && word != Way::kConvolution)
    throw std::runtime_error("a schedule is `own` or `conv1x1`, and then an implementation's name");
  return {word == Way::kConvolution, schedule.substr(std::min(word.size() + 1, schedule.size()))};
}

// Where one argument of a primitive is in a call.
struct Binding {
  enum class Place { tensor, packed, workspace, value };
  int id = 0;
  dnnl::memory::desc layout;
  Place place = Place::tensor;
  std::size_t position = 0;  // An index among the tensors, or an offset in bytes.
  float value = 0;

  void* address(const Call& call) const {
    if (place == Place::tensor) return call.tensors()[position];
    if (place == Place::value) return const_cast<float*>(&value);
    void* base = place == Place::packed ? call.packed() : call.workspace();
    return static_cast<std::byte*>(base) + position;
  }
};

struct Stage {
  dnnl::primitive primitive;
  std::vector<Binding> bindings;
};

// A stream and the memory objects of some stages, which one thread at a time may use.
class Executor {
 public:
  explicit Executor(const std::vector<Stage>& stages) : stages_(stages), stream_(cpu()) {
    for (const Stage& stage : stages) {
      for (const Binding& binding : stage.bindings) {
        memories_.emplace_back(binding.layout, cpu(), static_cast<void*>(DNNL_MEMORY_NONE));
        arguments_.push_back({binding.id, memories_.back().get()});
      }
    }
  }

  void execute(const Call& call) {
    std::size_t next = 0;
    for (const Stage& stage : stages_) {
      const dnnl_exec_arg_t* first = &arguments_[next];
      for (const Binding& binding : stage.bindings) {
        memories_[next++].set_data_handle(binding.address(call));
      }
      const dnnl_status_t status = dnnl_primitive_execute(
          stage.primitive.get(), stream_.get(), static_cast<int>(stage.bindings.size()), first);
      if (status != dnnl_success) {
        throw std::runtime_error(std::string("oneDNN made a primitive, then failed to run it: ") +
                                 dnnl_status2str(status));
      }
    }
    stream_.wait();
  }

 private:
  const std::vector<Stage>& stages_;
  dnnl::stream stream_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

class Kernel : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& settings) {
    const auto* isa = std::ranges::find(kIsas, settings.isa, &Isa::name);
    plugin::require(isa != kIsas.end(), "this oneDNN has no ISA " + settings.isa);
    const bool capped = dnnl_set_max_cpu_isa(isa->cap) == dnnl_success;
    plugin::require(settings.isa == "portable" || settings.isa == "neon" ||
                        (capped && (dnnl_get_effective_cpu_isa() & isa->cap) == isa->cap),
                    "oneDNN cannot run " + settings.isa + " on this CPU");
    // With the cache, the time to create a plan would be that of a look-up.
    dnnl::set_primitive_cache_capacity(0);
    const dnnl_version_t& version = *dnnl_version();
    return {"oneDNN " + std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
            std::to_string(version.patch)};
  }

  static std::vector<std::string> schedules(plugin::Problem& problem,
                                            const plugin::Options& options) {
    omp_set_num_threads(options.threads);
    std::vector<std::string> listed;
    for (const std::string_view word : {Way::kOwnPrimitive, Way::kConvolution}) {
      std::vector<std::string> offered;
      try {
        translate(problem, cpu(), {word == Way::kConvolution, "", &offered});
      } catch (const dnnl::error&) {
        continue;
      } catch (const plugin::Declined&) {
        continue;
      }
      for (const std::string& name : offered) listed.push_back(std::string(word) + " " + name);
    }
    return listed;
  }

  Kernel(plugin::Problem& problem, const plugin::Options& options) : threads_(options.threads) {
    omp_set_num_threads(threads_);
    try {
      plan(translate(problem, cpu(), way_of(options.schedule)));
    } catch (const dnnl::error& error) {
      plugin::require(error.status != dnnl_unimplemented,
                      "oneDNN does not implement this mix of types, layouts and attributes");
      plugin::require(error.status != dnnl_invalid_arguments,
                      "oneDNN rejects these sizes, strides or attributes");
      throw;
    }
    executor_.emplace(stages_);
  }

  void prepare(const Call& call) {
    omp_set_num_threads(threads_);
    Executor(packing_).execute(call);
  }

  void run(const Call& call) const {
    omp_set_num_threads(threads_);  // A setting of the calling thread.
    if (const std::unique_lock lock(executor_mutex_, std::try_to_lock); lock) {
      executor_->execute(call);
    } else {
      Executor(stages_).execute(call);
    }
  }

 private:
  Binding reserve(int id, const dnnl::memory::desc& layout, Binding::Place place) {
    std::uint64_t& bytes = place == Binding::Place::packed ? packed_bytes : workspace_bytes;
    const std::size_t offset = (bytes + 63) / 64 * 64;
    if (layout.get_size() > 0) bytes = offset + layout.get_size();
    return {id, layout, place, offset};
  }

  // `prepare` has no workspace, so a reorder that packs keeps its own scratchpad.
  Stage reorder(Binding from, Binding to) {
    dnnl::primitive_attr attributes;
    const bool packs = to.place == Binding::Place::packed;
    if (!packs) attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    const dnnl::reorder::primitive_desc description(cpu(), from.layout, cpu(), to.layout,
                                                    attributes);
    from.id = DNNL_ARG_FROM;
    to.id = DNNL_ARG_TO;
    return stage(description, {from, to});
  }

  Stage stage(const dnnl::primitive_desc_base& description, std::vector<Binding> bindings) {
    if (const auto scratchpad = description.scratchpad_desc(); scratchpad.get_size() > 0) {
      bindings.push_back(reserve(DNNL_ARG_SCRATCHPAD, scratchpad, Binding::Place::workspace));
    }
    return {dnnl::primitive(description.get()), std::move(bindings)};
  }

  void plan(const Translation& translation) {
    impl = translation.primitive.impl_info_str();
    std::vector<Binding> bindings;
    std::vector<Stage> afterwards;
    for (const Argument& argument : translation.arguments) {
      if (!argument.tensor) {
        bindings.push_back(
            {argument.id, argument.layout, Binding::Place::value, 0, argument.value});
        continue;
      }
      const plugin::Tensor& tensor = *argument.tensor;
      // oneDNN documents that bf16 instructions treat subnormals as zero.
      if (tensor.type == ASSAY_BF16) behaviours |= ASSAY_FLUSHES_SUBNORMALS;
      const Binding given{argument.id, argument.layout, Binding::Place::tensor, tensor.index};
      const bool weights = argument.id == DNNL_ARG_WEIGHTS || argument.id == DNNL_ARG_DIFF_WEIGHTS;
      const dnnl::memory::desc wanted =
          weights ? translation.primitive.query_md(dnnl::query::exec_arg_md, argument.id)
                  : argument.layout;
      if (wanted == argument.layout) {
        bindings.push_back(given);
      } else if (tensor.constant) {
        bindings.push_back(reserve(argument.id, wanted, Binding::Place::packed));
        packing_.push_back(reorder(given, bindings.back()));
      } else {
        bindings.push_back(reserve(argument.id, wanted, Binding::Place::workspace));
        if (tensor.access == ASSAY_READ) stages_.push_back(reorder(given, bindings.back()));
        if (tensor.access != ASSAY_READ) afterwards.push_back(reorder(bindings.back(), given));
        impl += " + reorder";
      }
    }
    stages_.push_back(stage(translation.primitive, std::move(bindings)));
    stages_.insert(stages_.end(), afterwards.begin(), afterwards.end());
  }

  int threads_;
  std::vector<Stage> packing_, stages_;

  // Kept so that a timed call creates nothing. A second, concurrent call makes its own.
  mutable std::mutex executor_mutex_;
  mutable std::optional<Executor> executor_;
};

}  // namespace
}  // namespace assay::onednn

ASSAY_PLUGIN("onednn", assay::onednn::Kernel)
