#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>
#include <utility>

#include "assay/assay.hpp"
#include "optimized/cpu/planner.h"
#include "optimized/gpu/planner.h"
#include "reference/naive.h"

namespace assay {
namespace {

template <class... Arguments>
void expect(bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!holds)
    throw std::invalid_argument(fmt::format(message, std::forward<Arguments>(arguments)...));
}

std::shared_ptr<std::byte> aligned_zeros(Index bytes) {
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  const auto lines = std::make_shared<std::vector<Line>>(bytes / sizeof(Line) + 1);
  return {lines, lines->front().bytes.data()};
}

std::unique_ptr<optimized::Plan> plan_for(const Problem& problem, const KernelOptions& options) {
  const auto on = [&](const auto& target) {
    return options.schedule.empty()
               ? make_plan(problem, target)
               : make_plan(problem, target, optimized::parse_schedule(options.schedule));
  };
  if (!options.reference) return options.gpu ? on(*options.gpu) : on(optimized::this_machine());
  expect(!options.gpu && options.schedule.empty(), "the reference takes no GPU and no schedule");
  validate(problem);
  return nullptr;
}

struct Memory {
  std::byte* address = nullptr;
  std::shared_ptr<std::byte> owned;
  bool given = false, on_gpu = false, read_only = false;
};

}  // namespace

struct Kernel::State {
  Problem problem;
  std::shared_ptr<const Gpu> gpu;
  std::unique_ptr<optimized::Plan> plan;  // Null for the reference.
  Signature specs = signature(problem);
  std::vector<Memory> memories = std::vector<Memory>(specs.size());
  std::shared_ptr<std::byte> packed, workspace;
  bool prepared = false;

  std::size_t index_of(std::string_view name) const {
    if (const auto index = find_tensor(specs, name)) return *index;
    std::vector<std::string_view> names;
    for (const TensorSpec& spec : specs) names.push_back(spec.name);
    throw std::invalid_argument(
        fmt::format("this problem has no tensor '{}'; it has {}", name, fmt::join(names, ", ")));
  }

  static void check_type(const TensorSpec& spec, Element element) {
    const bool same_size = static_cast<Index>(element.size) == size_of(spec.type);
    const bool same_kind =
        spec.type == DataType::f32
            ? !element.is_integer
            : is_float(spec.type) || bits_of(spec.type) == 4 ||
                  (element.is_integer && element.is_signed == (lowest(spec.type) < 0));
    expect(element.is_byte || (same_size && same_kind),
           "{} is {}; use elements of that type or std::byte, or convert with set and values",
           spec.name, name(spec.type));
  }

  void replace(std::size_t index, Memory memory) {
    memories[index] = std::move(memory);
    prepared &= !specs[index].constant;
  }

  std::byte* on_host(std::size_t index, bool writes) {
    Memory& memory = memories[index];
    if (!memory.given) {
      memory.owned = aligned_zeros(specs[index].bytes());
      memory.address = memory.owned.get();
      memory.given = true;
    }
    expect(!memory.on_gpu, "{} is on the GPU; copy it with the GPU's own runtime",
           specs[index].name);
    expect(!writes || !memory.read_only, "{} is bound to const elements, and cannot be written",
           specs[index].name);
    return memory.address;
  }

  // Those that are not on the GPU already get copies, which must outlive the work.
  std::vector<void*> addresses(bool constants_only,
                               std::vector<std::shared_ptr<std::byte>>& copies) {
    std::vector<void*> all(specs.size());
    copies.resize(specs.size());
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const TensorSpec& spec = specs[i];
      if (constants_only && !spec.constant) continue;
      expect(memories[i].given || spec.access == Access::write || spec.bytes() == 0,
             "{} has not been given; call set, fill, data or bind for it first", spec.name);
      std::byte* const address = memories[i].on_gpu ? memories[i].address : on_host(i, false);
      if (gpu && !memories[i].on_gpu)
        copies[i] = gpu->upload({address, static_cast<std::size_t>(spec.bytes())});
      all[i] = gpu && !memories[i].on_gpu ? copies[i].get() : address;
    }
    return all;
  }
};

Kernel::Kernel(std::string_view line, const KernelOptions& options)
    : Kernel(parse_problem(line), options) {}

Kernel::Kernel(const Problem& problem, const KernelOptions& options) {
  std::unique_ptr<optimized::Plan> plan = plan_for(problem, options);
  state_ = std::make_unique<State>(State{problem, options.gpu, std::move(plan)});
  if (state_->plan) {
    const auto allocate = [&](Index bytes) {
      return options.gpu ? options.gpu->allocate(bytes) : aligned_zeros(bytes);
    };
    state_->packed = allocate(state_->plan->info().packed_bytes);
    state_->workspace = allocate(state_->plan->info().workspace_bytes);
  }
  for (const TensorSpec& spec : tensors()) {
    if (spec.number) fill(spec.name, *spec.number);
    if (spec.kind != TensorKind::row_offsets) continue;
    const Dims offsets = row_offsets_of(problem);
    set(spec.name, {offsets.begin(), offsets.end()});
  }
}

Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

const Problem& Kernel::problem() const { return state_->problem; }
const Signature& Kernel::tensors() const { return state_->specs; }
std::string Kernel::schedule() const {
  return state_->plan ? state_->plan->info().schedule : "reference";
}

void Kernel::bind_bytes(std::string_view name, Element element, std::span<const std::byte> bytes) {
  const std::size_t index = state_->index_of(name);
  const TensorSpec& spec = tensors()[index];
  State::check_type(spec, element);
  expect(std::ssize(bytes) >= spec.bytes(), "{} takes {} bytes, and was given {}", name,
         spec.bytes(), bytes.size());
  expect(reinterpret_cast<std::uintptr_t>(bytes.data()) % size_of(spec.type) == 0,
         "{} must be aligned to {} bytes", name, size_of(spec.type));
  expect(!element.is_const || spec.access == Access::read,
         "{} is an output, and cannot be bound to const elements", name);
  const Memory& old = state_->memories[index];
  state_->replace(index, {.address = const_cast<std::byte*>(bytes.data()),
                          .owned = old.owned,  // What `data` returned stays valid.
                          .given = true,
                          .read_only = element.is_const});
}

void Kernel::bind_on_gpu(std::string_view name, void* address) {
  expect(state_->gpu != nullptr, "this kernel runs on the host; use bind for {}", name);
  const std::size_t index = state_->index_of(name);
  state_->replace(index,
                  {static_cast<std::byte*>(address), state_->memories[index].owned, true, true});
}

std::span<std::byte> Kernel::bytes_of(std::string_view name, Element element) {
  const std::size_t index = state_->index_of(name);
  State::check_type(tensors()[index], element);
  return {state_->on_host(index, !element.is_const),
          static_cast<std::size_t>(tensors()[index].bytes())};
}

void Kernel::set(std::string_view name, const std::vector<double>& values) {
  const std::size_t index = state_->index_of(name);
  const TensorSpec& spec = tensors()[index];
  expect(std::ssize(values) == element_count(spec.view), "{} has {} elements, and was given {}",
         name, element_count(spec.view), values.size());
  std::byte* const data = state_->on_host(index, true);
  for_each_element(spec.view, [&](Index position, Index offset) {
    store(spec.type, data, offset, values[position]);
  });
  state_->prepared &= !spec.constant;
}

void Kernel::fill(std::string_view name, double value) {
  set(name, std::vector<double>(element_count(tensors()[state_->index_of(name)].view), value));
}

std::vector<double> Kernel::values(std::string_view name) {
  const std::size_t index = state_->index_of(name);
  const TensorSpec& spec = tensors()[index];
  expect(state_->memories[index].given, "{} has no values yet", name);
  const std::byte* const data = state_->on_host(index, false);
  std::vector<double> values(element_count(spec.view));
  for_each_element(spec.view, [&](Index position, Index offset) {
    values[position] = load(spec.type, data, offset);
  });
  return values;
}

void Kernel::prepare() {
  State& state = *state_;
  std::vector<std::shared_ptr<std::byte>> copies;
  const std::vector<void*> tensors = state.addresses(true, copies);
  if (state.plan) state.plan->prepare({tensors.data(), state.packed.get(), state.workspace.get()});
  if (state.gpu) state.gpu->wait(nullptr);
  state.prepared = true;
}

void Kernel::run(void* gpu_stream) {
  State& state = *state_;
  std::vector<std::shared_ptr<std::byte>> copies;
  const std::vector<void*> tensors = state.addresses(false, copies);
  if (!state.plan) return reference::compute(state.problem, tensors.data());
  const optimized::Arguments arguments{tensors.data(), state.packed.get(), state.workspace.get(),
                                       gpu_stream};
  if (!state.prepared) state.plan->prepare(arguments);
  state.plan->run(arguments);

  if (std::all_of(copies.begin(), copies.end(), std::logical_not())) return;
  state.gpu->wait(gpu_stream);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (!copies[i] || state.specs[i].access == Access::read) continue;
    state.gpu->download(
        {state.memories[i].address, static_cast<std::size_t>(state.specs[i].bytes())},
        copies[i].get());
  }
}

}  // namespace assay
