// libFuzzer's entry to every parser; ASSAY_FUZZ_TARGET chooses one. A parser may refuse its input
// with its own error. Any other exception, and any sanitizer's report, is a finding.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "harness/importing/export.h"
#include "harness/importing/import.h"
#include "harness/importing/suite_writer.h"
#include "harness/suites/suite.h"
#include "optimized/tuning/database.h"
#include "problems/ops/testing.h"
#include "reports/records/reading.h"

namespace assay {
namespace {

// In the working directory.
std::string as_file(const std::string& bytes) {
  static const std::string path = "input-" + std::to_string(getpid());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

// Whatever is imported must read back the same, and export or be refused.
void check_result(const importing::Collection& collection) {
  constexpr std::size_t kMostChecked = 8;
  const auto& problems = collection.problems();
  if (problems.empty() || problems.size() > kMostChecked) return;
  std::vector<Case> cases;
  try {
    cases = load_cases({.suites = {as_file(importing::suite_text(collection, ""))}});
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (cases.at(i).problem != problems[i].problem) throw std::logic_error("the suite differs");
    for (const auto convert : {importing::to_benchdnn, importing::to_miopen}) {
      try {
        convert(problems[i].problem);
      } catch (const importing::Unsupported&) {
        continue;
      }
    }
  }
}

// The first byte chooses the format.
void fuzz_text(const std::string& bytes) {
  if (bytes.empty()) return;
  const auto format = static_cast<importing::Format>(static_cast<unsigned char>(bytes[0]) % 8);
  importing::LineReader lines(std::make_unique<std::istringstream>(bytes.substr(1)), "input");
  importing::Collection collection;
  importing::import_text(lines, format, collection);
  check_result(collection);
}

void fuzz_onnx(const std::string& bytes) {
  importing::Collection collection;
  importing::read_onnx(as_file(bytes), {}, collection);
  check_result(collection);
}

void fuzz_data(const std::string& bytes) {
  static const Problem problem = problem_from("{op: gemm, m: 1, n: 1, k: 1}");
  const std::string path = as_file(bytes);
  check_data_file(path, problem);
  read_tensor(path, "src", signature(problem)[0]);
}

using Target = void (*)(const std::string& bytes);

Target chosen_target() {
  const std::map<std::string, Target> targets = {
      {"text", fuzz_text},
      {"onnx", fuzz_onnx},
      {"data", fuzz_data},
      {"suite", [](const std::string& bytes) { load_cases({.suites = {as_file(bytes)}}); }},
      {"results", [](const std::string& bytes) { read_results(as_file(bytes)); }},
      {"tuning", [](const std::string& bytes) { TuningDatabase::load(as_file(bytes)); }}};
  const char* name = std::getenv("ASSAY_FUZZ_TARGET");
  return targets.at(name != nullptr ? name : "text");
}

}  // namespace
}  // namespace assay

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const assay::Target target = assay::chosen_target();
  try {
    target({data, data + size});
  } catch (const assay::InputError&) {
  } catch (const assay::ResultsError&) {
  } catch (const assay::TuningError&) {
  }
  return 0;
}
