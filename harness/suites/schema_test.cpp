#include "harness/suites/schema.h"

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <string>

#include "harness/suites/files.h"
#include "harness/suites/suite_file.h"
#include "problems/ops/value.h"

namespace assay {
namespace {

std::string shipped_schema() {
  return read_text_file(ASSAY_SOURCE_DIR "/inputs/suite.schema.json", 1 << 20);
}

TEST(Schema, IsWhatTheTablesMakeIt) {
  const std::string fresh = refreshed_schema(shipped_schema());
  if (parse_flow(fresh) == parse_flow(shipped_schema())) return;
  const std::string path = ASSAY_BINARY_DIR "/suite.schema.json";
  std::ofstream(path) << fresh;
  FAIL() << "inputs/suite.schema.json is out of date; copy " << path << " over it";
}

TEST(Schema, HasEverySectionOfASuite) {
  const std::vector<std::string> listed = parse_flow(shipped_schema()).find("properties")->keys;
  EXPECT_EQ(std::set<std::string_view>(listed.begin(), listed.end()),
            std::set<std::string_view>(suite_keys().begin(), suite_keys().end()));
}

}  // namespace
}  // namespace assay
