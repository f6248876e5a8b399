#include "optimized/tuning/database.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "problems/ops/fields.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

Problem gemm(Index rows) {
  Value fields;
  fields.set("op", Value::of_text("gemm"));
  for (const char* key : {"m", "n", "k"}) fields.set(key, Value::of_integer(rows));
  return parse_problem(fields);
}

TuningDatabase holding(Index rows, const std::string& schedule, const std::string& when = "") {
  TuningDatabase database;
  database.merge({.problem = to_string(gemm(rows)),
                  .machine = "here",
                  .isa = "avx2",
                  .threads = 2,
                  .schedule = schedule,
                  .seconds = 0.1,
                  .tuned = when});
  return database;
}

class TuningFile : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "assay-XXXXXX";
    path_ = fs::path(mkdtemp(pattern.data())) / "tuning.json";
  }
  void TearDown() override { fs::remove_all(path_.parent_path()); }

  fs::path path_;
};

TEST(TuningDatabase, FindsAnEntryOnlyByItsWholeKey) {
  const TuningDatabase database = holding(8, "tiles");
  EXPECT_EQ(database.find(gemm(8), "here", "avx2", 2), "tiles");
  EXPECT_FALSE(database.find(gemm(9), "here", "avx2", 2));
  EXPECT_FALSE(database.find(gemm(8), "there", "avx2", 2));
  EXPECT_FALSE(database.find(gemm(8), "here", "portable", 2));
  EXPECT_FALSE(database.find(gemm(8), "here", "avx2", 1));
  EXPECT_FALSE(database.find(gemm(8), "here", "avx2", 2, "another backend"));
}

TEST(TuningDatabase, KeepsTheLaterEntryInEitherOrder) {
  TuningDatabase earlier = holding(8, "old", "2025-01-01T00:00:00Z");
  TuningDatabase later = holding(8, "new", "2025-02-01T00:00:00Z");
  later.merge(earlier);
  earlier.merge(later);
  EXPECT_EQ(later.find(gemm(8), "here", "avx2", 2), "new");
  EXPECT_EQ(earlier.entries(), later.entries());
}

TEST_F(TuningFile, LosesNothingToWritersAtTheSameTime) {
  TuningDatabase all;
  {
    std::vector<std::jthread> writers;
    for (Index rows = 1; rows <= 8; ++rows) {
      const TuningDatabase one = holding(rows, "a \"quoted\"\nschedule");
      all.merge(one);
      writers.emplace_back([this, one] { one.merge_into_file(path_); });
    }
  }
  EXPECT_EQ(TuningDatabase::load(path_).entries(), all.entries());
  EXPECT_EQ(std::distance(fs::directory_iterator(path_.parent_path()), {}), 1);
}

TEST_F(TuningFile, KeepsTheLaterPricesBesideItsSchedules) {
  const FittedPrices earlier{"here", "avx2", {{"tile", 9}}, "2025-01-01T00:00:00Z"};
  const FittedPrices later{"here", "avx2", {{"tile", 0.1}}, "2025-02-01T00:00:00Z"};
  for (const FittedPrices& prices : {earlier, later, earlier}) {
    TuningDatabase one;
    one.merge_prices(prices);
    one.merge_into_file(path_);
    holding(8, "tiles").merge_into_file(path_);
  }
  const TuningDatabase database = TuningDatabase::load(path_);
  EXPECT_EQ(database.prices(), std::vector{later});
  EXPECT_EQ(database.find(gemm(8), "here", "avx2", 2), "tiles");
  EXPECT_NE(database.find_prices("here", "avx2"), nullptr);
  EXPECT_EQ(database.find_prices("there", "avx2"), nullptr);
  EXPECT_EQ(database.find_prices("here", "avx512_core"), nullptr);
}

TEST_F(TuningFile, IsNeitherReadNorReplacedWhenDamagedOrNewer) {
  EXPECT_THROW(TuningDatabase::load(path_), TuningError);
  for (const std::string text :
       {"", "[1]", R"({"type": "run", "format": 1})", R"({"type": "tuning", "format": 1, "entr)",
        R"({"type": "tuning", "format": 1, "entries": [{"problem": 1}]})",
        R"({"type": "tuning", "format": 1, "entries": [], "prices": 1})",
        R"({"type": "tuning", "format": 1, "entries": [],
            "prices": [{"machine": "", "isa": "", "cycles": {"tile": -1}}]})",
        R"({"type": "tuning", "format": 2, "entries": []})"}) {
    std::ofstream(path_) << text;
    EXPECT_THROW(holding(8, "tiles").merge_into_file(path_), TuningError) << text;
    EXPECT_EQ(fs::file_size(path_), text.size());
  }
}

}  // namespace
}  // namespace assay
