// What the importers' tests share: a scratch folder, and a collection as text.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "harness/importing/import.h"
#include "problems/ops/testing.h"

namespace assay::importing {

using Texts = std::vector<std::string>;

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "assay-données-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string path(const std::string& name) const { return path_ / name; }
  std::string write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::filesystem::path path_;
};

inline std::unique_ptr<Collection> imported(const std::string& text,
                                            Format format = Format::automatic) {
  auto collection = std::make_unique<Collection>();
  LineReader lines(std::make_unique<std::istringstream>(text), "in");
  import_text(lines, format, *collection);
  return collection;
}

// Each problem, with its count where that is not 1; then each skip.
inline Texts contents(const Collection& collection) {
  Texts texts;
  for (const Imported& one : collection.problems()) {
    texts.push_back(to_string(one.problem) +
                    (one.count == 1 ? "" : " *" + std::to_string(one.count)));
  }
  for (const Remark& skip : collection.skips()) texts.push_back("skipped: " + skip.text);
  return texts;
}

// Texts as `contents` would spell them.
inline Texts canonical(Texts texts) {
  for (std::string& text : texts) {
    if (!text.starts_with('{')) continue;
    const std::size_t end = text.rfind('}') + 1;
    text = to_string(problem_from(text.substr(0, end))) + text.substr(end);
  }
  return texts;
}

template <class Work>
std::string error_of(Work work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace assay::importing
