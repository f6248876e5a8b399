#include "harness/checking/judging/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>

#include "harness/checking/finding.h"
#include "harness/checking/judging/pattern.h"
#include "harness/checking/judging/projection.h"
#include "harness/checking/judging/sample.h"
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

// The positions of the first `limit` elements that hold NaN, or a poison too wide to be a result
// by chance. An 8-bit integer that was never written shows when the call is repeated.
std::vector<Index> find_nan_and_poison(const TensorBuffer& output, std::size_t limit) {
  const TensorSpec& spec = output.spec();
  if (!is_float(spec.type) && size_of(spec.type) == 1) return {};
  const bool has_poison = size_of(spec.type) == 4 && output.poison_code();
  const std::uint32_t poison = output.poison_code().value_or(0);
  const reference::Decoder value_of(spec.type);
  std::mutex mutex;
  std::vector<Index> suspects;
  reference::with_code_type(spec.type, [&]<class Code>(Code) {
    const auto* const codes = reinterpret_cast<const Code*>(output.data());
    for_each_piece(output.runs(), [&](Index offset, Index count) {
      std::vector<Index> found;
      for (Index i = offset; i < offset + count; ++i) {
        if (std::isnan(value_of(codes[i])) || (has_poison && codes[i] == poison))
          found.push_back(i);
      }
      if (found.empty()) return;
      const std::lock_guard lock(mutex);
      keep_least(suspects, found, limit);
    });
  });
  for (Index& suspect : suspects) suspect = position_of(spec.view, suspect);
  std::sort(suspects.begin(), suspects.end());
  return suspects;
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

void Judge::judge_unsampled(const CallMemory& memory, Fill fill, const Answer& sample) {
  const DataSet& data = memory.data();
  const TensorBuffer& result = memory.tensor(kResult);
  const reference::Reference definition(problem_, data.elements(), data.assumptions);
  const auto judge = [&](const std::vector<Index>& positions) {
    note_compared(positions);
    require_within(problem_, result, {positions, definition.evaluate(kResult, positions)},
                   name(fill));
  };

  const auto held = [](const reference::Expected& expected) { return expected.held; };
  const auto share_held =
      static_cast<double>(std::count_if(sample.expected.begin(), sample.expected.end(), held)) /
      static_cast<double>(sample.expected.size());
  if (fill == Fill::exact_held && share_held > 0.999) {
    const Projection projection = project(problem_, specs_, data, definition, result, seed_);
    projected_ = projection.coverage;
    judge(projection.suspects);
    if (projection.coverage == 1) return;
  }
  // A transform may spread a special value to elements that do not depend on it.
  if (problem_.math == Math::strict || data.assumptions.finite) {
    judge(find_nan_and_poison(result, sample.positions.size()));
  }
}

void Judge::require_right(const CallMemory& memory, Fill fill, const std::vector<Answer>& answers) {
  const Answer& of_result = answers.front();
  note_strength(of_result);
  note_compared(of_result.positions);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    require_within(problem_, memory.tensor(memory.outputs()[i]), answers[i], name(fill));
  }
  if (std::ssize(of_result.positions) < element_count(specs_[kResult].view)) {
    judge_unsampled(memory, fill, of_result);
  }
}

void Judge::report(Verdict& verdict) const {
  verdict.weak = verdict.outcome == Outcome::pass && has_nonzero_ && !rejects_zeros_;
  if (!complete_ && compared_.empty()) {
    verdict.coverage = verdict.sampled = 0;
    return;
  }
  verdict.method = complete_ ? "full" : projected_ ? "freivalds+sample" : "sample";
  if (complete_) return;
  verdict.sampled = static_cast<double>(compared_.size()) /
                    static_cast<double>(element_count(specs_[kResult].view));
  verdict.coverage = std::max(verdict.sampled, projected_.value_or(0));
}

}  // namespace assay::checking
