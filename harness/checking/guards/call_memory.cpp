#include "harness/checking/guards/call_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <string>
#include <utility>

#include "harness/checking/data/counter_random.h"
#include "harness/checking/finding.h"
#include "harness/checking/judging/pattern.h"

namespace assay::checking {
namespace {

constexpr Index kScratchAlignment = 64;

std::byte poison_byte(Poison poison, DataType type = DataType::f32) {
  if (poison != Poison::nan) return std::byte(poison == Poison::number ? 0x5b : 0);
  if (!is_float(type)) return std::byte{0xa5};
  return std::byte(float_format(type).specials == Specials::minus_zero_is_nan ? 0x80 : 0xff);
}

// Beside an input lies NaN, which spoils any result that reads it, or else a large number. Beside
// what a kernel writes lies a small number, which even adding to would change.
std::byte canary_byte(Poison poison, Access access, DataType type = DataType::f32,
                      bool finite = false) {
  if (poison == Poison::zeros) return {};
  if (access == Access::read) return poison_byte(finite ? Poison::number : Poison::nan, type);
  return std::byte(poison == Poison::nan ? 0x3c : 0xb9);
}

void require_canaries(const std::string& label, Index bytes, std::optional<Index> damaged) {
  if (!damaged) return;
  const Index at = *damaged;
  throw Finding("canary", fmt::format("wrote {} {}, at byte {} of its {}",
                                      at < 0        ? "before the start of"
                                      : at >= bytes ? "past the end of"
                                                    : "in a gap between the rows of",
                                      label, at, bytes));
}

void require_unchanged(const TensorBuffer& buffer, const TensorData& contents) {
  const std::optional<Index> offset = buffer.first_change(contents);
  if (!offset) return;
  const TensorSpec& spec = buffer.spec();
  const std::string place = may_overlap(spec.view)
                                ? fmt::format("element {} of {}", *offset, spec.name)
                                : element_name(spec, position_of(spec.view, *offset));
  throw Finding("input-modified",
                fmt::format("the input {} was changed from {} to {}", place,
                            number_text(decode(spec.type, contents.code(*offset))),
                            number_text(load(spec.type, buffer.data(), *offset))));
}

RegionShape scratch_shape(Index bytes, const Contract& contract, bool roomy) {
  return {
      .bytes = bytes, .alignment = std::max(kScratchAlignment, contract.alignment), .roomy = roomy};
}

RegionShape packed_shape(const Needs& needs, bool roomy) {
  RegionShape shape = scratch_shape(needs.packed_bytes, needs.contract, roomy);
  shape.readable_after = needs.contract.over_read;
  return shape;
}

}  // namespace

CallMemory::Packed::Packed(const Needs& needs, bool roomy)
    : region("the packed weights", packed_shape(needs, roomy)) {}

CallMemory::CallMemory(const Signature& specs, const Needs& needs, bool roomy)
    : CallMemory(specs, needs, roomy, nullptr) {}

CallMemory::CallMemory(const Signature& specs, const CallMemory& first)
    : CallMemory(specs, first.needs_, false, &first) {}

CallMemory::CallMemory(const Signature& specs, const Needs& needs, bool roomy,
                       const CallMemory* first)
    : needs_(needs),
      is_first_(first == nullptr),
      packed_(is_first_ ? std::make_shared<Packed>(needs, roomy) : first->packed_),
      workspace_("the workspace", scratch_shape(needs.workspace_bytes, needs.contract, roomy)) {
  const AssayDevice* const device = needs.device;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const bool shared = !is_first_ && specs[i].constant;
    tensors_.push_back(shared ? first->tensors_[i]
                              : std::make_shared<TensorBuffer>(specs[i], needs.contract, roomy));
    if (specs[i].access != Access::read) outputs_.push_back(i);
  }
  if (device == nullptr) return;
  stream_ = std::make_unique<DeviceStream>(*device);
  for (std::size_t i = 0; i <= workspace_number(); ++i) {
    mirrors_.push_back(is_own(i) ? std::make_shared<Mirror>(*device, region(i))
                                 : first->mirrors_[i]);
  }
}

const Region& CallMemory::region(std::size_t number) const {
  if (number < tensors_.size()) return tensors_[number]->region();
  return number == packed_number() ? packed() : workspace_;
}

bool CallMemory::is_own(std::size_t number) const {
  if (is_first_ || number == workspace_number()) return true;
  return number < tensors_.size() && !tensors_[number]->spec().constant;
}

std::byte* CallMemory::address(std::size_t number) const {
  return stream_ ? mirrors_[number]->data() : region(number).data();
}

void CallMemory::copy(std::size_t number, Towards towards) const {
  if (!stream_) return;
  const Region& whole = region(number);
  mirrors_[number]->copy(number < tensors_.size()
                             ? tensors_[number]->ranges_in_use()
                             : Mirror::Ranges{{whole.canaries_begin(), whole.canaries_end()}},
                         towards, *stream_);
}

void CallMemory::load(DataSet data, Placement placement, Poison poison) {
  data_ = std::move(data);
  pointers_.clear();
  constant_pointers_.clear();
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    TensorBuffer& buffer = *tensors_[i];
    const TensorSpec& spec = buffer.spec();
    if (is_own(i)) {
      buffer.place(placement,
                   canary_byte(poison, spec.access, spec.type, needs_.contract.finite_inputs));
      if (spec.access == Access::read) {
        buffer.load(*data_.tensors[i]);
        copy(i, Towards::device);
      }
    }
    pointers_.push_back(address(i));
    constant_pointers_.push_back(spec.constant ? address(i) : nullptr);
  }
  if (is_first_) {
    packed_->region.place(placement, canary_byte(poison, Access::write));
    packed_->region.fill(poison_byte(poison));
    copy(packed_number(), Towards::device);
  }
  workspace_.place(placement, canary_byte(poison, Access::write));
  reset(poison);
}

void CallMemory::renew(DataSet data, Poison poison) {
  data_ = std::move(data);
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const TensorSpec& spec = tensors_[i]->spec();
    if (spec.access == Access::read && !spec.constant) renew_input(i, data_.tensors[i]);
  }
  reset(poison);
}

void CallMemory::renew_input(std::size_t index, std::shared_ptr<const TensorData> contents) {
  data_.tensors[index] = std::move(contents);
  tensors_[index]->load(*data_.tensors[index]);
  copy(index, Towards::device);
}

void CallMemory::reset(Poison poison) {
  for (const std::size_t i : outputs_) {
    if (data_.tensors[i]) {
      tensors_[i]->load(*data_.tensors[i]);
    } else {
      tensors_[i]->poison(poison_byte(poison, tensors_[i]->spec().type));
    }
    copy(i, Towards::device);
  }
  poison_workspace(poison);
}

void CallMemory::poison_workspace(Poison poison) {
  workspace_.fill(poison_byte(poison));
  copy(workspace_number(), Towards::device);
}

AssayCall CallMemory::call_to_prepare() const {
  AssayCall call = call_to_run();
  call.tensors = constant_pointers_.data();
  return call;
}

AssayCall CallMemory::call_to_run() const {
  return {sizeof(AssayCall), pointers_.data(), address(packed_number()),
          address(workspace_number()), stream_ ? stream_->handle() : nullptr};
}

void CallMemory::collect() const {
  for (const std::size_t i : outputs_) copy(i, Towards::host);
  copy(workspace_number(), Towards::host);
}

void CallMemory::seal_packed() {
  copy(packed_number(), Towards::host);
  copy(workspace_number(), Towards::host);
  packed_->hash = hash_bytes(packed().data(), packed().bytes());
}

void CallMemory::require_intact() const {
  copy(packed_number(), Towards::host);
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i]->spec().access == Access::read) copy(i, Towards::host);
  }
  for (const Region* region : {&workspace_, &packed()}) {
    require_canaries(region->label(), region->bytes(), region->damaged_canary());
  }
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const TensorSpec& spec = tensors_[i]->spec();
    require_canaries(spec.name, spec.bytes(), tensors_[i]->damaged_canary());
    if (spec.access == Access::read) require_unchanged(*tensors_[i], *data_.tensors[i]);
  }
  if (hash_bytes(packed().data(), packed().bytes()) != packed_->hash) {
    throw Finding("packed-modified",
                  "run changed the packed weights, which only prepare may write");
  }
}

std::uint64_t CallMemory::hash_of_outputs() const {
  std::uint64_t hash = 0;
  for (const std::size_t i : outputs_) hash = random_bits(hash, tensors_[i]->hash());
  return hash;
}

}  // namespace assay::checking
