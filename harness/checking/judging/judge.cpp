#include "harness/checking/judging/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "harness/checking/finding.h"
#include "harness/checking/judging/errors.h"
#include "harness/checking/judging/pattern.h"
#include "harness/checking/judging/sample.h"
#include "harness/checking/judging/suspects.h"
#include "reference/bounds/evaluator.h"

namespace assay::checking {
namespace {

std::string message_of(const Mismatch& mismatch, const std::string& element, bool unwritten) {
  const bool exactly = mismatch.low == mismatch.high || std::isnan(mismatch.low);
  return fmt::format(
      "{} {} {}, expected {}, allowed [{}, {}]{}; {} of {} compared {} wrong{}{}", element,
      unwritten ? "was not written, or its prior contents were read: it still holds" : "is",
      number_text(mismatch.got), number_text(mismatch.expected), number_text(mismatch.low),
      number_text(mismatch.high), exactly ? " (exactly)" : "", mismatch.wrong_count,
      mismatch.checked_count, mismatch.wrong_count == 1 ? "is" : "are",
      mismatch.pattern.empty() ? "" : ": ", mismatch.pattern);
}

}  // namespace

void require_within(const Problem& problem, const TensorBuffer& output, const Answer& answer,
                    std::string_view check) {
  const TensorSpec& spec = output.spec();
  const reference::Decoder value_of(spec.type);
  std::vector<WrongElement> wrong;
  bool unwritten = true;
  const auto compare = [&](Index i, Index offset) {
    const std::uint32_t code = load_code(spec.type, output.data(), offset);
    if (answer.expected[i].allowed.admits(value_of(code))) return;
    wrong.push_back({answer.positions[i], value_of(code), answer.expected[i]});
    unwritten &= code == output.poison_code();
  };
  const Index count = std::ssize(answer.positions);
  if (count == element_count(spec.view)) {
    for_each_element(spec.view, compare);
  } else {
    for (Index i = 0; i < count; ++i) compare(i, offset_of(spec.view, answer.positions[i]));
  }
  if (wrong.empty()) return;

  // An 8-bit type has so few codes that a computed one, above all a NaN from an overflow or a
  // special input, may match the poison. Only the exact fill has neither.
  unwritten &= size_of(spec.type) > 1 || check == name(Fill::exact);
  const WrongElement& first = wrong.front();
  const Mismatch mismatch{.tensor = spec.name,
                          .where = coordinates_of(spec.file_shape, first.position),
                          .expected = first.expected.value,
                          .got = first.got,
                          .low = first.expected.allowed.low,
                          .high = first.expected.allowed.high,
                          .wrong_count = std::ssize(wrong),
                          .checked_count = count,
                          .pattern = describe_pattern(problem, spec, answer.positions, wrong)};
  throw Finding(unwritten ? "unwritten" : check,
                message_of(mismatch, element_name(spec, first.position), unwritten), mismatch);
}

void Judge::note_strength(const Answer& answer) {
  const auto hides = [](const reference::Expected& expected) { return expected.hides_a_term; };
  hides_terms_ |= 2 * std::count_if(answer.expected.begin(), answer.expected.end(), hides) >
                  std::ssize(answer.expected);
  if (rejects_zeros_) return;
  for (const reference::Expected& expected : answer.expected) {
    if (!std::isfinite(expected.value)) continue;
    has_nonzero_ |= expected.value != 0;
    rejects_zeros_ |= !expected.allowed.admits(0);
  }
}

void Judge::note_compared(const std::vector<Index>& positions) {
  complete_ |= std::ssize(positions) == element_count(specs_[kResult].view);
  if (complete_) return;
  std::vector<Index> both;
  std::set_union(compared_.begin(), compared_.end(), positions.begin(), positions.end(),
                 std::back_inserter(both));
  compared_ = std::move(both);
}

void Judge::note_headroom(const Headroom& headroom) {
  const Headroom old = headroom_.value_or(Headroom{});
  headroom_ = {std::max(old.bound_used, headroom.bound_used),
               std::max(old.max_ulps, headroom.max_ulps),
               std::max(old.relative_rms, headroom.relative_rms)};
}

void Judge::judge_positions(const CallMemory& memory, const std::vector<Index>& positions,
                            std::string_view check) {
  if (positions.empty()) return;
  const DataSet& data = memory.data();
  const reference::Reference definition(problem_, data.elements(), data.assumptions);
  note_compared(positions);
  require_within(problem_, memory.tensor(kResult),
                 {positions, definition.evaluate(kResult, positions)}, check);
}

// A sample goes first, since it shows the pattern of a fault better than the first suspects do.
void Judge::judge_by_core(const CallMemory& memory, const Round& round, const Answer& core,
                          std::string_view check) {
  const std::vector<Index> suspects =
      find_unlike_twin(memory.tensor(kResult), round.folds, core, round.samples);
  by_core_ = true;
  if (suspects.empty()) return;
  std::vector<Index> positions = sample_positions(specs_[kResult].view.shape, round.samples, seed_);
  if (std::ssize(suspects) == round.samples) judge_positions(memory, positions, check);
  keep_least(positions, suspects, 2 * round.samples);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  judge_positions(memory, positions, check);
}

void Judge::require_right(const CallMemory& memory, const Round& round,
                          const std::vector<Answer>& answers, std::string_view check) {
  const Answer& of_result = answers.front();
  if (round.judges_by_core()) judge_by_core(memory, round, of_result, check);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    require_within(problem_, memory.tensor(memory.outputs()[i]), answers[i], check);
  }
  if (round.judges_by_core() ||
      std::ssize(of_result.positions) == element_count(specs_[kResult].view))
    return;
  // A transform may spread a special value to elements that do not depend on it.
  if (problem_.math == Math::strict || memory.data().assumptions.finite) {
    judge_positions(memory, find_nan_and_poison(memory.tensor(kResult), of_result.positions.size()),
                    check);
  }
}

void Judge::judge_round(const CallMemory& memory, const Round& round,
                        const std::vector<Answer>& answers) {
  note_strength(answers.front());
  note_compared(answers.front().positions);
  const auto errors_of = [&](std::size_t i) {
    const TensorBuffer& output = memory.tensor(memory.outputs()[i]);
    return Errors(output, answers[i],
                  {output.spec().type, problem_.rounding, memory.data().assumptions.contract});
  };
  try {
    require_right(memory, round, answers, name(round.fill));
  } catch (const Finding&) {
    for (std::size_t i = 0; i < answers.size(); ++i) note_headroom(errors_of(i).headroom());
    // The wrong element may be one that the answers do not hold.
    if (headroom_->bound_used <= 1) headroom_->bound_used = reference::kInfinity;
    throw;
  }
  if (round.fill != Fill::random && round.fill != Fill::file) return;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const Errors errors = errors_of(i);
    note_headroom(errors.headroom());
    if (round.fill == Fill::file) errors.require_likely();
    if (problem_.rounding == Rounding::stochastic && i == 0) errors.require_unbiased_rounding();
  }
}

void Judge::report(Verdict& verdict) const {
  verdict.weak =
      verdict.outcome == Outcome::pass && ((has_nonzero_ && !rejects_zeros_) || hides_terms_);
  verdict.headroom = headroom_;
  if (!complete_ && compared_.empty()) {
    verdict.coverage = verdict.sampled = 0;
    return;
  }
  verdict.method = complete_ ? "full" : by_core_ ? "periodic+sample" : "sample";
  if (complete_) return;
  verdict.sampled = static_cast<double>(compared_.size()) /
                    static_cast<double>(element_count(specs_[kResult].view));
  verdict.coverage = by_core_ ? 1 : verdict.sampled;
}

}  // namespace assay::checking
