#include "problems/contract.h"

#include <fmt/core.h>

#include <bit>
#include <cstddef>
#include <cstdint>

#include "problems/ops/problem.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

void read(const ContractKey& key, const Value& value, Index& number) {
  number = read_integer(key.key, value);
  if (number < 0 || number > key.most) reject(key.key, value, fmt::format("0 to {}", key.most));
  if (key.key == "alignment" && std::popcount(static_cast<std::uint64_t>(number)) > 1) {
    reject(key.key, value, "a power of two");
  }
}

template <class Truth>
void read(const ContractKey& key, const Value& value, Truth& truth) {
  truth = read_boolean(key.key, value);
}

Value value_of(Index number) { return Value::of_integer(number); }
Value value_of(bool truth) { return Value::of_boolean(truth); }
Value value_of(std::optional<bool> truth) { return Value::of_boolean(truth.value_or(false)); }

}  // namespace

const std::vector<ContractKey>& contract_keys() {
  static const std::vector<ContractKey> keys = {
      {"alignment", "Needs each tensor to start at a multiple of this many bytes",
       &Contract::alignment, 4096},
      {"over_read", "May read this many bytes past an input's end", &Contract::over_read, 65536},
      {"reentrant", "false: takes one call at a time for each plan", &Contract::reentrant},
      {"finite_inputs", "Is never given NaN or infinity", &Contract::finite_inputs},
      {"flushes_subnormals", "May read or write a subnormal as zero",
       &Contract::flushes_subnormals},
      {"truncates_sums", "Rounds its running sum towards zero", &Contract::truncates_sums},
      {"product_bits", "Forms each product to this many bits", &Contract::product_bits, 24},
      {"sum_bits", "Keeps this many bits in its running sum", &Contract::sum_bits, 24},
      {"partial_sums",
       "Rounds up to this many partial sums to the output's type, and adds them in it",
       &Contract::partial_sums, 1 << 20},
      {"rounds_before_epilogue", "Rounds the sum to the output's type before the bias and post-ops",
       &Contract::rounds_before_epilogue},
      {"integer_error", "May miss an 8-bit output by this many steps", &Contract::integer_error,
       16},
      {"saturates", "Stores every overflow of an f8 type as its largest value, or none",
       &Contract::saturates}};
  return keys;
}

Contract amended(Contract contract, const Value& keys) {
  if (keys.kind != Value::Kind::map) reject("contract", keys, "a map such as {alignment: 32}");
  std::vector<std::string_view> names;
  for (const ContractKey& key : contract_keys()) names.push_back(key.key);
  for (std::size_t i = 0; i < keys.keys.size(); ++i) {
    const ContractKey& key =
        contract_keys()[read_word("a contract's key", Value::of_text(keys.keys[i]), names)];
    std::visit([&](auto member) { read(key, keys.items[i], contract.*member); }, key.member);
  }
  return contract;
}

Value contract_fields(const Contract& contract) {
  Value fields;
  for (const ContractKey& key : contract_keys()) {
    const auto write = [&](auto member) {
      if (contract.*member != Contract{}.*member) fields.set(key.key, value_of(contract.*member));
    };
    std::visit(write, key.member);
  }
  return fields;
}

bool changes_arithmetic(Contract contract) {
  contract.alignment = contract.over_read = 0;
  contract.reentrant = true;
  contract.finite_inputs = false;
  return contract != Contract{};
}

}  // namespace assay
