#include "harness/importing/side_tensors.h"

#include <algorithm>

#include "problems/tensor/data_type.h"

namespace assay::importing {
namespace {

// The block size along the axes from `first` to `last`, taken as one.
Index merged_block(Draft& draft, const Dims& shape, const Dims& blocks, std::size_t first,
                   std::size_t last) {
  if (last - first == 1) return blocks[first];
  Index inner = 1, block = 0;
  for (std::size_t axis = last; axis-- > first;) {
    if (shape[axis] == 1) continue;
    if (block == 0) {
      block = checked_multiply(inner, blocks[axis]);
    } else if (blocks[axis] != 1) {
      draft.notes.emplace_back(kExpandedSide);
      break;
    }
    inner = checked_multiply(inner, shape[axis]);
  }
  return block == 0 && blocks[last - 1] != 0 && inner == 1 ? 1 : block;
}

}  // namespace

MainTensor matrices(const Dims& shape, std::string_view rows, std::string_view columns) {
  MainTensor main{shape, {shape.size(), "batch"}, columns == "n" ? "n" : ""};
  main.axes.end()[-2] = rows;
  main.axes.back() = columns;
  return main;
}

Value per_of(Draft& draft, const MainTensor& main, const Dims& blocks) {
  Value per;
  for (std::size_t first = 0, last = 0; first < blocks.size(); first = last) {
    const std::string_view axis = main.axes[first];
    while (last < blocks.size() && main.axes[last] == axis) ++last;
    const auto part = [&](const Dims& all) {
      return Dims(all.begin() + static_cast<Index>(first), all.begin() + static_cast<Index>(last));
    };
    const bool is_single = product(part(main.shape)) == 1;
    if (part(blocks) == Dims(last - first) || (is_single && is_one_of(axis, " batch"))) continue;
    if (axis.empty())
      throw Unsupported(
          "a scale or zero point follows the taps, or the channels within each group");
    if (axis == "spatial") {
      per.set(axis, Value::of_integers(part(blocks)));
    } else if (const Index block = merged_block(draft, main.shape, blocks, first, last)) {
      per.set(axis, Value::of_integer(block));
    }
  }
  if (per.keys.empty()) return Value::of_text("tensor");
  return !main.channel.empty() && per == per_of({{main.channel, 1}}) ? Value::of_text("channel")
                                                                     : per;
}

Value operand_per(Draft& draft, const MainTensor& result, Dims blocks) {
  Value written = per_of(draft, result, blocks);
  if (written.is_scalar() && std::ranges::count(blocks, 1) <= 1) return written;
  bool is_full = true;
  const bool has_all = blocks == Dims(blocks.size(), 1);
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    if (result.shape[axis] == 1) blocks[axis] = 0;
    is_full = is_full && (result.shape[axis] == 1 || blocks[axis] == 1);
  }
  Value per = per_of(draft, result, blocks);
  return has_all || (is_full && !per.is_scalar()) ? Value::of_text("full") : per;
}

Value per_of(std::initializer_list<std::pair<std::string_view, Index>> blocks) {
  Value per;
  for (const auto& [axis, block] : blocks) per.set(axis, Value::of_integer(block));
  return per;
}

Value side_tensor(std::string_view type, Value per) {
  Value side;
  if (!type.empty()) {
    if (!parse_data_type(type)) throw Unsupported("there is no type " + excerpt(type));
    side.set("dtype", Value::of_text(type));
  }
  return side.set("per", std::move(per));
}

Value for_each_batch(const Value& side) {
  const Value* given = side.find("per");
  Value per = given != nullptr ? *given : side;
  if (per.text == "full") return side;
  if (per.is_scalar()) per = per.text == "channel" ? per_of({{"n", 1}}) : Value{};
  Value result = given != nullptr ? side : Value{};
  return result.set("per", per.set("batch", Value::of_integer(1)));
}

}  // namespace assay::importing
