// Folded data gives every element the value of its twin, and reads as it is written.
#include "harness/checking/data/folding.h"

#include <gtest/gtest.h>

#include <vector>

#include "harness/checking/data/fills.h"
#include "harness/checking/data/runs.h"
#include "harness/generating/generators.h"
#include "problems/ops/fields.h"
#include "reference/bounds/evaluator.h"

namespace assay::checking {
namespace {

void expect_written_as_read(const TensorSpec& spec, const TensorData& data) {
  for_each_piece(runs_of(spec.view), [&](Index offset, Index count) {
    std::vector<std::uint32_t> written(count);
    data.write(offset, count, written.data());
    for (Index i = 0; i < count; ++i)
      ASSERT_EQ(load_code(spec.type, written.data(), i), data.code(offset + i));
  });
}

TEST(Folding, EveryElementEqualsItsTwin) {
  Index folded_problems = 0;
  for (Index number = 0; number < 400; ++number) {
    const Problem problem = generate_case({}, 3, number).problem;
    const Signature specs = signature(problem);
    const Dims& shape = specs[kResult].view.shape;
    if (work(problem).multiply_adds > 2e5 || product(shape) == 0) continue;
    const Folds folds = choose_folds(problem, specs, 1, 1e9);
    if (folds.empty() || std::ssize(core_positions(folds)) == product(shape)) continue;
    ++folded_problems;

    SCOPED_TRACE(to_string(problem));
    const DataSet data =
        folded(generate(problem, specs, Fill::exact, 1), problem, specs, folds, false);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      if (data.tensors[i] && bits_of(specs[i].type) >= 8)
        expect_written_as_read(specs[i], *data.tensors[i]);
    }
    const reference::Reference definition(problem, data.elements(), data.assumptions);
    const auto all = definition.evaluate(kResult),
               core = definition.evaluate(kResult, core_positions(folds));
    reference::Locator locator(shape);
    for (Index position = 0; position < product(shape); ++position) {
      const Dims& at = locator(position);
      Index place = 0;
      for (std::size_t axis = 0; axis < at.size(); ++axis)
        place = place * folds[axis].kept() + folds[axis].place(at[axis]);
      ASSERT_TRUE(core[place].allowed.admits(all[position].value)) << "at " << position;
    }
  }
  EXPECT_GT(folded_problems, 100);
}

}  // namespace
}  // namespace assay::checking
