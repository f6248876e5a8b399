#include "problems/ops/text/words.h"

#include <algorithm>

namespace assay {
namespace words {

template <>
const Table<Op>& table() {
  using enum Op;
  static const Table<Op> rows = {
      {"conv", conv}, {"deconv", deconv}, {"ip", ip}, {"gemm", gemm}, {"qlinearconv", qlinearconv}};
  return rows;
}

template <>
const Table<Direction>& table() {
  using enum Direction;
  static const Table<Direction> rows = {
      {"fwd", fwd}, {"bwd_data", bwd_data}, {"bwd_weights", bwd_weights}};
  return rows;
}

template <>
const Table<Layout>& table() {
  using enum Layout;
  static const Table<Layout> rows = {{"channels_last", channels_last},
                                     {"channels_first", channels_first},
                                     {"groups_first", groups_first}};
  return rows;
}

template <>
const Table<Order>& table() {
  using enum Order;
  static const Table<Order> rows = {{"row", row}, {"col", col}};
  return rows;
}

template <>
const Table<Math>& table() {
  using enum Math;
  static const Table<Math> rows = {{"strict", strict}, {"fast", fast}};
  return rows;
}

template <>
const Table<Rounding>& table() {
  using enum Rounding;
  static const Table<Rounding> rows = {{"nearest", nearest}, {"stochastic", stochastic}};
  return rows;
}

template <>
const Table<Broadcast>& table() {
  using enum Broadcast;
  static const Table<Broadcast> rows = {
      {"scalar", scalar}, {"channel", channel}, {"full", full}, {"blocks", blocks}};
  return rows;
}

template <>
const Table<TensorRole>& table() {
  using enum TensorRole;
  static const Table<TensorRole> rows = {{"src", src}, {"wei", wei}, {"dst", dst}};
  return rows;
}

}  // namespace words

namespace {

template <class Enum>
std::string_view spell(Enum value) {
  const words::Table<Enum>& rows = words::table<Enum>();
  return std::ranges::find(rows, value, &std::pair<std::string_view, Enum>::second)->first;
}

static_assert(std::ranges::all_of(kPostOps, [](const PostOpTraits& row) {
  return &row == &traits_of(row.kind);
}));

}  // namespace

std::string_view name(Op op) { return spell(op); }
std::string_view name(Direction direction) { return spell(direction); }
std::string_view name(Layout layout) { return spell(layout); }
std::string_view name(Order order) { return spell(order); }
std::string_view name(Math math) { return spell(math); }
std::string_view name(Rounding rounding) { return spell(rounding); }
std::string_view name(Broadcast broadcast) { return spell(broadcast); }
std::string_view name(TensorRole role) { return spell(role); }
std::string_view name(PostOpKind kind) { return traits_of(kind).name; }

}  // namespace assay
