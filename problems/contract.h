// The conditions that a real kernel comes with. Each relaxes one check by what it needs, and no
// other. The defaults ask for nothing. docs/contracts.md is the reference.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "problems/ops/value.h"

namespace assay {

struct Contract {
  Index alignment = 0;  // In bytes; 0 is the element's own.
  Index over_read = 0;  // In bytes.
  bool reentrant = true;
  bool finite_inputs = false;

  bool flushes_subnormals = false;
  bool truncates_sums = false;
  Index product_bits = 0, sum_bits = 0;  // 0 is all of an f32's.
  Index partial_sums = 0;
  bool rounds_before_epilogue = false;
  Index integer_error = 0;
  std::optional<bool> saturates;  // Absent: an f8 store saturates finite values alone.

  bool operator==(const Contract&) const = default;
};

struct ContractKey {
  std::string_view key, meaning;
  std::variant<Index Contract::*, bool Contract::*, std::optional<bool> Contract::*> member;
  Index most = 0;  // Of a number.
};

const std::vector<ContractKey>& contract_keys();

// Sets the keys of the map, and leaves the others. Throws ProblemError.
Contract amended(Contract contract, const Value& keys);

// The keys that differ from their defaults.
Value contract_fields(const Contract& contract);

// Whether some result is right under the contract that is wrong without it.
bool changes_arithmetic(Contract contract);

}  // namespace assay
