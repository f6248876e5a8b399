#include "reports/comparing/default_plan.h"

#include <gtest/gtest.h>

#include "reports/testing.h"

namespace assay {
namespace {

Record plan(const std::string& schedule, const std::string& impl, double seconds) {
  Record record = timed_record("a", std::vector(7, seconds));
  record.schedule = schedule;
  record.impl = impl;
  return record;
}

TEST(DefaultPlan, AConstantImplHidesNoGain) {
  for (const char* impl : {"", "plain loops", "fast loops"}) {
    const Record slow = plan("slow", impl, 1.2), fast = plan("fast", impl, 1);
    EXPECT_FALSE(winner_is_default(plan("", impl, 1.2), fast, {slow, fast}, 2));
    EXPECT_FALSE(winner_is_default(plan("", impl, 1.2), fast, {fast, slow}, 2));
    EXPECT_TRUE(winner_is_default(plan("", impl, 1.02), fast, {slow, fast}, 2));
  }
  const Record only = plan("tiled", "loops", 1);
  EXPECT_FALSE(winner_is_default(plan("", "loops", 3), only, {only}, 1));
}

TEST(DefaultPlan, AnImplThatTellsPlansApartOutweighsNoise) {
  const Record slow = plan("slow", "v1", 30), fast = plan("fast", "v2", 1);
  EXPECT_TRUE(winner_is_default(plan("", "v2", 1.3), fast, {slow, fast}, 2));
  EXPECT_FALSE(winner_is_default(plan("", "v2", 1.3), fast, {slow, fast}, 9));
  EXPECT_FALSE(winner_is_default(plan("", "v1", 1), fast, {slow, fast}, 2));
  const Record spelt = plan("tile=4", "tile=4 (fma)", 1);
  EXPECT_TRUE(winner_is_default(plan("", spelt.impl, 2), spelt, {slow, spelt}, 9));
}

TEST(DefaultPlan, IsEstimatedWhereNoTunerDecided) {
  const Record tuned = plan("", "loops", 1);
  EXPECT_FALSE(tuned_is_default(plan("", "loops", 34), tuned, true));
  EXPECT_FALSE(tuned_is_default(plan("", "loops", 1.1), tuned, false));
  EXPECT_TRUE(tuned_is_default(plan("", "loops", 1.1), tuned, true));
  EXPECT_TRUE(tuned_is_default(plan("", "loops", 1.02), tuned, false));
  EXPECT_TRUE(tuned_is_default(plan("", "tile=4", 2), plan("tile=4", "tile=4", 1), false));
}

}  // namespace
}  // namespace assay
