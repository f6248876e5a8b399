// What the importers' tests share: a scratch folder, a collection as text, and tables of examples.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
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

struct Example {
  std::string text;
  Texts meaning;
};

inline void expect_all(Format format, const std::vector<Example>& examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(contents(*imported(example.text, format)), canonical(example.meaning))
        << example.text;
  }
}

// These formats can be told without being named.
inline void expect_detected(Format format, const std::vector<Example>& examples) {
  expect_all(format, examples);
  expect_all(Format::automatic, examples);
}

inline std::string conv(const std::string& keys) { return "{op: conv, " + keys + "}"; }
inline std::string deconv(const std::string& keys) { return "{op: deconv, " + keys + "}"; }
inline std::string gemm(const std::string& keys) { return "{op: gemm, " + keys + "}"; }
inline std::string matmul(const std::string& keys) {
  return gemm(keys + ", constant_weights: true");
}

inline bool has_note(const std::string& text, const std::string& part) {
  const auto collection = imported(text);
  return std::ranges::any_of(collection->notes(),
                             [&](const Remark& note) { return contains(note.text, part); });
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
