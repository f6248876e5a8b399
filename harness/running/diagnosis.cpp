#include "harness/running/diagnosis.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "problems/ops/signature.h"

namespace assay {
namespace {

struct Candidate {
  std::string_view key;
  std::vector<std::string_view> values;  // Those that real kernels have, strictest first.
  bool may_explain;                      // Could it be behind this failure?
  bool in_sets = true;                   // Is it worth trying beside other keys?
};

std::vector<Candidate> candidates_for(const Problem& problem, const Record& failure) {
  const Signature specs = signature(problem);
  const DataType result = specs[kResult].type;
  const bool crashed = failure.status == Status::crash,
             wrong = failure.wrong || failure.check == "data";
  const bool floats = wrong && is_float(specs[kFirstFactor].type);
  const bool narrow = wrong && is_float(result) && result != DataType::f32;
  const bool bytes = wrong && size_of(result) == 1;
  const bool raised = failure.check == "error";
  return {{"over_read", {"16", "32", "64", "256", "4096"}, crashed},
          {"alignment", {"16", "32", "64", "256"}, crashed || wrong || raised},
          {"reentrant", {"false"}, failure.check == "concurrent" || raised},
          {"finite_inputs", {"true"}, wrong || raised},
          {"saturates", {"true", "false"}, bytes && is_float(result), false},
          {"integer_error", {"1", "2"}, bytes && !is_float(result)},
          {"flushes_subnormals", {"true"}, wrong},
          {"truncates_sums", {"true"}, floats},
          {"rounds_before_epilogue", {"true"}, wrong && size_of(result) < 4},
          {"partial_sums", {"2", "4", "16", "64"}, narrow, false},
          {"product_bits", {"21", "16", "10"}, floats, false},
          {"sum_bits", {"14", "11", "8"}, floats, false}};
}

// Takes `keys` to the strictest of the candidate's values that passes, if one does.
bool set_strictest(Value& keys, const Candidate& candidate,
                   const std::function<bool(const Value&)>& passes) {
  for (const std::string_view value : candidate.values) {
    Value tried = keys;
    if (!passes(tried.set(candidate.key, {Value::Kind::number, std::string(value)}))) continue;
    keys = tried;
    return true;
  }
  return false;
}

// A real kernel often has several conditions, and each of them hides the next.
std::vector<Value> find_set(const std::vector<Candidate>& candidates,
                            const std::function<bool(const Value&)>& passes) {
  Value keys;
  for (const Candidate& candidate : candidates) {
    if (candidate.in_sets)
      keys.set(candidate.key, {Value::Kind::number, std::string(candidate.values.back())});
  }
  if (!passes(keys)) return {};
  for (const Candidate& candidate : candidates) {
    if (!candidate.in_sets) continue;
    Value fewer = keys;
    fewer.erase(candidate.key);
    if (passes(fewer)) {
      keys = fewer;
    } else {
      set_strictest(keys, candidate, passes);
    }
  }
  return keys.keys.empty() ? std::vector<Value>{} : std::vector{keys};
}

}  // namespace

std::optional<std::vector<Predecessor>> find_culprits(
    std::vector<Predecessor> history,
    const std::function<bool(const std::vector<Predecessor>&)>& fails_after) {
  // Most often it is the latest few.
  std::vector<Predecessor> kept;
  for (std::size_t count = 1;; count *= 4) {
    count = std::min(count, history.size());
    kept.assign(history.end() - static_cast<std::ptrdiff_t>(count), history.end());
    if (fails_after(kept)) break;
    if (count == history.size()) return std::nullopt;
  }

  // Leaves out ever shorter stretches, within a budget of problems to run.
  Index budget = 4000;
  for (Index length = (std::ssize(kept) + 1) / 2; length > 0 && kept.size() > 1; length /= 2) {
    for (Index at = 0; at < std::ssize(kept) && budget > 0;) {
      std::vector<Predecessor> fewer = kept;
      fewer.erase(fewer.begin() + at, fewer.begin() + std::min(at + length, std::ssize(fewer)));
      budget -= std::ssize(fewer);
      if (!fewer.empty() && fails_after(fewer)) {
        kept = std::move(fewer);
      } else {
        at += length;
      }
    }
  }
  return kept;
}

std::vector<Value> find_excuses(const Problem& problem, const Record& failure,
                                const std::function<bool(const Value&)>& passes) {
  const std::vector<Candidate> candidates = candidates_for(problem, failure);
  std::vector<Value> excuses;
  bool any_applies = false;
  for (const Candidate& candidate : candidates) {
    any_applies |= candidate.may_explain;
    Value keys;
    if (candidate.may_explain && set_strictest(keys, candidate, passes)) excuses.push_back(keys);
  }
  if (excuses.empty() && any_applies) excuses = find_set(candidates, passes);
  // A race passes now and then, under any key.
  constexpr int kConfirmations = 3;
  for (int i = 0; i < kConfirmations && !excuses.empty() && failure.check != "concurrent"; ++i) {
    if (passes(Value{})) return {};
  }
  return excuses;
}

}  // namespace assay
