// The folders of this library are one CMake target, so this is what keeps their includes one-way.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>

namespace {

namespace fs = std::filesystem;

// What each folder may include, besides itself, lowering/ and planning/.
const std::map<std::string, std::set<std::string>> kMayInclude = {
    {"lowering", {}},
    {"planning", {}},
    {"cpu/machine", {}},
    {"cpu/target", {"cpu/machine"}},
    {"cpu/x86", {"cpu/machine", "cpu/target"}},
    {"cpu/neon", {"cpu/machine", "cpu/target"}},
    {"cpu/model", {"cpu/machine"}},
    {"cpu/tiling", {"cpu/target"}},
    {"cpu/packing", {"cpu/target", "cpu/tiling"}},
    {"cpu/algorithms", {"cpu/machine", "cpu/model", "cpu/target", "cpu/tiling", "cpu/packing"}}};

TEST(Layers, IncludesGoOneWayAndOnlyTheTargetSeesInstructions) {
  const std::string prefix = "#include \"optimized/";
  for (auto [folder, allowed] : kMayInclude) {
    allowed.insert({folder, "lowering", "planning"});
    int files = 0;
    for (const auto& entry :
         fs::recursive_directory_iterator(fs::path(ASSAY_SOURCE_DIR) / "optimized" / folder)) {
      if (!entry.is_regular_file()) continue;
      ++files;
      std::ifstream file(entry.path());
      for (std::string line; std::getline(file, line);) {
        if (!line.starts_with(prefix)) continue;
        bool found = false;
        for (const std::string& other : allowed) found |= line.starts_with(prefix + other + "/");
        EXPECT_TRUE(found) << entry.path() << ": " << line;
      }
    }
    EXPECT_GT(files, 0) << folder;
  }
}

}  // namespace
