// Holds the judge's fast evaluator to the naive references, on the problems that sweeps draw.
#include "reference/naive.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "harness/generating/generators.h"
#include "problems/ops/fields.h"
#include "reference/bounds/evaluator.h"

namespace assay::reference {
namespace {

using Memory = std::vector<std::uint32_t>;

// Small multiples of a half, so that sums are exact in any order.
Memory filled(const Problem& problem, const TensorSpec& spec, std::minstd_rand& random) {
  Memory memory(span(spec.view));
  for (Index offset = 0; offset < std::ssize(memory); ++offset) {
    const auto draw = static_cast<double>(random() % 13);
    double value = (draw - 6) / (is_float(spec.type) ? 2 : 1);
    if (spec.kind == TensorKind::scale) value = std::exp2(std::fmod(draw, 3) - 1);
    if (spec.kind == TensorKind::row_offsets)
      value = static_cast<double>(row_offsets_of(problem)[offset]);
    store(spec.type, memory.data(), offset, spec.number.value_or(value));
  }
  return memory;
}

void require_agreement(const Problem& problem) {
  const Signature specs = signature(problem);
  std::minstd_rand random(1);
  std::vector<Memory> before;
  before.reserve(specs.size());
  for (const TensorSpec& spec : specs) before.push_back(filled(problem, spec, random));
  std::vector<Memory> after = before;
  std::deque<MemoryElements> elements;
  std::vector<const Elements*> inputs;
  std::vector<void*> tensors;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    inputs.push_back(&elements.emplace_back(specs[i].type, before[i].data()));
    tensors.push_back(after[i].data());
  }
  compute(problem, tensors.data());

  const Reference evaluator(problem, inputs, {});
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].access == Access::read) continue;
    const std::vector<Expected> expected = evaluator.evaluate(i);
    for_each_element(specs[i].view, [&](Index position, Index offset) {
      const double naive = load(specs[i].type, tensors[i], offset);
      const Expected& fast = expected[position];
      if (!fast.allowed.admits(naive)) RC_FAIL("not admitted in " + to_string(problem));

      // An irrational pre-op, or a scale such as 0.05, makes the order of an f64 sum show.
      const bool same =
          naive == fast.value || std::abs(naive - fast.value) <= 1e-6 * (1 + std::abs(naive));
      const bool on_a_tie = !fast.allowed.is_point() && size_of(specs[i].type) < 4;
      if (!same && !on_a_tie && is_float(specs[i].type) &&
          std::isfinite(fast.allowed.high - fast.allowed.low)) {
        RC_FAIL("another value in " + to_string(problem));
      }
    });
  }
}

TEST(NaiveReferences, AgreeWithTheFastEvaluator) {
  const auto is_small = [](const Problem& problem) {
    Index elements = 0;
    for (const TensorSpec& spec : signature(problem)) elements += span(spec.view);
    return elements < 5000;
  };
  EXPECT_TRUE(rc::check([&] {
    for (const char* share : {"none", "all"}) {
      const auto drawn = problems({{"extensions", {Value::of_text(share)}}});
      for (int i = 0; i < 8; ++i) require_agreement(*rc::gen::suchThat(drawn, is_small));
    }
  }));
}

}  // namespace
}  // namespace assay::reference
