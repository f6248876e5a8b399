// The spelling of every enumeration.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "problems/ops/problem.h"
#include "problems/ops/text/scalars.h"

namespace assay::words {

using List = std::vector<std::string_view>;

template <class Enum>
using Table = std::vector<std::pair<std::string_view, Enum>>;

template <class Enum>
const Table<Enum>& table();

template <>
const Table<Op>& table();
template <>
const Table<Direction>& table();
template <>
const Table<Layout>& table();
template <>
const Table<Order>& table();
template <>
const Table<Math>& table();
template <>
const Table<Rounding>& table();
template <>
const Table<Broadcast>& table();
template <>
const Table<TensorRole>& table();

template <class Enum>
List list(const Table<Enum>& rows = table<Enum>()) {
  List all;
  for (const auto& row : rows) all.push_back(row.first);
  return all;
}

// Throws ProblemError for `key`.
template <class Enum>
Enum read(std::string_view key, const Value& value, const Table<Enum>& rows = table<Enum>()) {
  return rows[read_word(key, value, list(rows))].second;
}

}  // namespace assay::words
