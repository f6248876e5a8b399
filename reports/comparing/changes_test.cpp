#include "reports/comparing/changes.h"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <random>

#include "reports/testing.h"

namespace assay {
namespace {

Changes compare(const std::vector<Record>& before, const std::vector<Record>& after,
                const Tolerance& tolerance = {}) {
  static std::deque<Run> kept;  // The result points into them.
  const Run& was = kept.emplace_back(run_of(before));
  const Run& is = kept.emplace_back(run_of(after));
  return compare_runs({&was}, {&is}, tolerance);
}

// A machine whose noise has a part for the whole run, one for each process, and one for each round.
class NoisyMachine {
 public:
  Run separate_run(int layers, double factor, double run_noise) {
    const double mood = factor * luck(run_noise);
    std::vector<Record> records;
    for (int layer = 0; layer < layers; ++layer) {
      std::vector<double> samples(12, mood * luck(0.02));
      for (double& sample : samples) sample *= luck(0.02);
      records.push_back(timed_record(std::to_string(layer), samples));
    }
    return run_of(records);
  }

  // Each repetition meets the machine in a fast state or in a slow one, and some are disturbed.
  Run repeated_run(const std::vector<double>& factors) {
    const double mood = luck(0.1);
    std::vector<Record> records;
    for (const double factor : factors) {
      std::vector<double> samples(24, mood * factor);
      for (double& sample : samples) {
        sample *= luck(0.1) * (random_() % 2 == 0 ? 1.3 : 1) * (random_() % 20 == 0 ? 5 : 1);
      }
      records.push_back(timed_record(std::to_string(records.size()), samples));
      records.back().timing->repetitions.assign(samples.size(), 1);
    }
    return run_of(records);
  }

  std::vector<Record> interleaved_run(int layers, double factor) {
    constexpr Index kRepetitions = 12, kRounds = 6;
    std::vector<Record> records;
    for (int layer = 0; layer < layers; ++layer) {
      std::vector<double> before, after;
      for (Index repetition = 0; repetition < kRepetitions; ++repetition) {
        const double placement = factor * luck(0.03);
        for (Index round = 0; round < kRounds; ++round) {
          const double mood = luck(0.3);
          before.push_back(mood * luck(0.03));
          after.push_back(mood * luck(0.03) * placement);
        }
      }
      for (Record record : {timed_record(std::to_string(layer), after),
                            peer_record(timed_record(std::to_string(layer), before), "old")}) {
        record.timing->repetitions.assign(kRepetitions, kRounds);
        records.push_back(record);
      }
    }
    return records;
  }

 private:
  double luck(double deviation) { return std::exp(deviation * normal_(random_)); }

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

TEST(Student, MatchesPublishedTables) {
  EXPECT_NEAR(student_quantile(0.05, 1), 12.706, 0.001);
  EXPECT_NEAR(student_quantile(0.05, 2), 4.303, 0.001);
  EXPECT_NEAR(student_quantile(0.01, 5), 4.032, 0.001);
  EXPECT_NEAR(student_quantile(0.001, 60), 3.460, 0.001);
}

TEST(Judge, HasFourVerdicts) {
  const auto pace = [](double ratio, double error, Index comparisons = 1) {
    return judge({std::log(ratio), error, 60}, comparisons, 0.05).pace;
  };
  EXPECT_EQ(pace(1.10, 0.01), Pace::slower);
  EXPECT_EQ(pace(0.90, 0.01), Pace::faster);
  EXPECT_EQ(pace(1.02, 0.005), Pace::same);
  EXPECT_EQ(pace(1.00, 0.10), Pace::inconclusive);
  EXPECT_EQ(pace(1.10, 0.04), Pace::slower);
  EXPECT_EQ(pace(1.10, 0.04, 100), Pace::inconclusive);
}

TEST(Changes, NameEachKindOfEvent) {
  using enum Status;
  const Changes changes =
      compare({gemm_record("a"), gemm_record("b"), gemm_record("c"), gemm_record("d", fail),
               gemm_record("e", crash), gemm_record("f", unsupported), gemm_record("same"),
               peer_record(gemm_record("a"), "peer")},
              {gemm_record("g"), gemm_record("same"), gemm_record("f"), gemm_record("e"),
               gemm_record("d", timeout), gemm_record("b", unsupported), gemm_record("a", crash),
               peer_record(gemm_record("b", fail), "peer")});
  std::string names;
  for (const VerdictChange& change : changes.verdicts) names += change.record->name;
  EXPECT_EQ(names, "abcdefg");
  EXPECT_EQ(summary(changes),
            "1 new failure, 1 newly declined, 1 missing, 1 still failing, 1 fixed, "
            "1 newly supported, 1 added");
}

TEST(Changes, OnlyWhatGotWorseIsARegression) {
  const Record passing = gemm_record("a"), failing = gemm_record("a", Status::fail);
  const Record declined = gemm_record("a", Status::unsupported);
  EXPECT_TRUE(compare({passing}, {failing}).regressed());
  EXPECT_TRUE(compare({}, {failing}).regressed());
  EXPECT_FALSE(compare({failing}, {failing}).regressed());
  EXPECT_TRUE(compare({passing}, {declined}).regressed());
  EXPECT_FALSE(compare({passing}, {declined}, {.declined = true}).regressed());
  EXPECT_TRUE(compare({passing, passing}, {passing}).regressed());
  EXPECT_FALSE(compare({passing}, {}, {.missing = true}).regressed());

  const Record quick = timed_record("a", {1, 1, 1}), slow = timed_record("a", {1.5, 1.5, 1.5});
  EXPECT_TRUE(compare({quick}, {slow}).regressed());
  EXPECT_FALSE(compare({quick}, {slow}, {.threshold = 0.6}).regressed());
  EXPECT_FALSE(compare({slow}, {quick}).regressed());
}

TEST(Changes, NoticeOnlyAccuracyThatIsClearlyWorse) {
  const auto with_error = [](double relative_rms, const char* k = "64", const char* side = "32") {
    Record record =
        with_field(with_field(with_field(gemm_record("a"), "k", k), "m", side), "n", side);
    record.headroom = {0.5, 1000, relative_rms};
    return record;
  };
  const Record exact = with_error(1e-7), rough = with_error(3e-4);
  EXPECT_EQ(summary(compare({exact}, {rough})), "1 less accurate");
  EXPECT_TRUE(compare({exact}, {rough}).regressed());
  EXPECT_FALSE(compare({exact}, {rough}, {.less_accurate = true}).regressed());
  EXPECT_FALSE(compare({rough}, {exact}).regressed());
  EXPECT_FALSE(compare({rough}, {with_error(6e-4)}).regressed());
  EXPECT_FALSE(compare({with_error(0, "64", "1")}, {with_error(1e-3, "64", "1")}).regressed());
  Record stored = exact;
  stored.headroom.reset();
  EXPECT_TRUE(compare({stored}, {rough}).verdicts.empty());

  // Real sums of one set of terms: in f64 and then rounded, and one after another in f32.
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  double values = 0, best = 0, serial = 0;
  for (int output = 0; output < 64; ++output) {
    double truth = 0;
    float sum = 0;
    for (int term = 0; term < 16384; ++term) {
      const float product = normal(random);
      truth += product;
      sum += product;
    }
    values += truth * truth;
    best += std::pow(static_cast<float>(truth) - truth, 2);
    serial += std::pow(sum - truth, 2);
  }
  EXPECT_GT(serial, 100 * best);
  EXPECT_FALSE(compare({with_error(std::sqrt(best / values), "16384", "8")},
                       {with_error(std::sqrt(serial / values), "16384", "8")})
                   .regressed());

  Record relaxed = exact;
  relaxed.contract.set("sum_bits", Value::of_integer(11));
  EXPECT_EQ(summary(compare({exact}, {relaxed})), "1 new contract");
}

TEST(Changes, RecogniseACaseUnderAnotherPathOrWithMoreDefaults) {
  Record rebuilt = gemm_record("a");
  rebuilt.backend = "./new/kernels.so";
  rebuilt.problem.set("trans_a", Value::of_boolean(false));
  EXPECT_TRUE(compare({gemm_record("a")}, {rebuilt}).verdicts.empty());
  rebuilt.problem.set("trans_a", Value::of_boolean(true));
  EXPECT_EQ(summary(compare({gemm_record("a")}, {rebuilt})), "1 missing, 1 added");
}

TEST(Changes, NameUnlikeConditions) {
  const auto before = run_of({timed_record("a", {1})});
  auto after = before;
  after.header.machine.host = "another node";
  EXPECT_TRUE(unlike_conditions(before, after).empty());
  after.header.machine.cpu = "Other CPU";
  after.records[0].threads = 2;
  after.records[0].timing->cold = true;
  EXPECT_EQ(unlike_conditions(before, after),
            (std::vector<std::string>{"CPU (Some CPU, then Other CPU)", "cache (warm, then cold)",
                                      "threads (1, then 2)"}));
}

TEST(Changes, NoiseBetweenRunsRaisesFewAlarms) {
  NoisyMachine machine;
  int alarms = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto before = machine.separate_run(20, 1, 0.05),
               after = machine.separate_run(20, 1, 0.05);
    alarms += compare_runs({&before}, {&after}, {}).regressed() ? 1 : 0;
  }
  EXPECT_LE(alarms, 5);
}

TEST(Changes, OneLayerStandsOutThoughWholeRunsDiffer) {
  NoisyMachine machine;
  const std::vector<double> usual(20, 1);
  std::vector<double> one_slower = usual, others_faster(20, 0.5);
  one_slower[3] = 1.5;
  others_faster[3] = 1;
  const auto alarms = [&](const std::vector<double>& factors) {
    int count = 0;
    for (int trial = 0; trial < 60; ++trial) {
      const auto before = machine.repeated_run(usual), after = machine.repeated_run(factors);
      count += compare_runs({&before}, {&after}, {}).regressed() ? 1 : 0;
    }
    return count;
  };
  EXPECT_LE(alarms(usual), 3);
  EXPECT_GE(alarms(one_slower), 48);
  EXPECT_LE(alarms(others_faster), 18);
}

TEST(Changes, NoLayerStandsOutWhereTheMachineSlowsThemUnevenly) {
  const auto run_with = [](const std::vector<double>& factors) {
    std::vector<Record> records;
    for (const double factor : factors) {
      records.push_back(timed_record(std::to_string(records.size()), std::vector(7, factor)));
      records.back().timing->repetitions.assign(7, 1);
    }
    return run_of(records);
  };
  const auto usual = run_with(std::vector(9, 1.0));
  const auto uneven = run_with({1.02, 1.03, 1.04, 1.05, 1.06, 1.1, 1.15, 1.19, 1.21});
  const auto one_slower = run_with({1.02, 1.03, 1.04, 1.05, 1.06, 1.06, 1.06, 1.06, 1.21});
  EXPECT_FALSE(compare_runs({&usual}, {&uneven}, {}).regressed());
  EXPECT_TRUE(compare_runs({&usual}, {&one_slower}, {}).regressed());
}

TEST(Changes, RepeatedRunsMeasureTheNoise) {
  NoisyMachine machine;
  const auto regressed = [&](double factor, double run_noise) {
    std::vector<assay::Run> runs;
    for (int run = 0; run < 8; ++run)
      runs.push_back(machine.separate_run(1, run < 4 ? 1 : factor, run_noise));
    return compare_runs({&runs[0], &runs[1], &runs[2], &runs[3]},
                        {&runs[4], &runs[5], &runs[6], &runs[7]}, {})
        .regressed();
  };
  int alarms = 0, catches = 0;
  for (int trial = 0; trial < 100; ++trial) {
    alarms += regressed(1, 0.3) ? 1 : 0;
    catches += regressed(1.1, 0.005) ? 1 : 0;
  }
  EXPECT_LE(alarms, 5);
  EXPECT_GE(catches, 90);
}

TEST(Changes, InterleavingFindsATenthUnderHeavyNoise) {
  NoisyMachine machine;
  int alarms = 0, catches = 0;
  for (int trial = 0; trial < 100; ++trial) {
    alarms += compare_with_baseline(machine.interleaved_run(5, 1), "old", {}).regressed() ? 1 : 0;
    catches +=
        compare_with_baseline(machine.interleaved_run(5, 1.1), "old", {}).regressed() ? 1 : 0;
  }
  EXPECT_LE(alarms, 2);
  EXPECT_GE(catches, 98);
}

}  // namespace
}  // namespace assay
