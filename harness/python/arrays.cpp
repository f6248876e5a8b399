// What assay.judge and assay.reference ask of the harness, in the user's own process. Each entry
// returns whether it succeeded, and leaves its answer or the error in `*text` until the next call.
#include <cstddef>
#include <exception>
#include <string>
#include <vector>

#include "harness/abi/bridge.h"
#include "harness/checking/expectation.h"
#include "harness/python/description.h"
#include "harness/suites/data_file.h"
#include "harness/suites/suite.h"
#include "reference/naive.h"

namespace assay::python {
namespace {

template <class Body>
bool answer(const char** text, Body body) {
  thread_local std::string kept;
  bool succeeded = true;
  try {
    kept = body();
  } catch (const std::exception& error) {
    kept = error.what();
    succeeded = false;
  }
  *text = kept.c_str();
  return succeeded;
}

Problem read_problem(const char* line) { return load_cases({.problems = {line}}).at(0).problem; }

// Replaces a data file of inputs by one of the reference's outputs.
void compute(const Problem& problem, const std::string& file) {
  validate_data_file(problem, file);
  const Signature specs = signature(problem);
  std::vector<std::vector<std::byte>> memory;
  std::vector<void*> tensors;
  for (const TensorSpec& spec : specs) {
    void* data = tensors.emplace_back(memory.emplace_back(spec.bytes()).data());
    if (spec.number) {
      store(spec.type, data, 0, *spec.number);
    } else if (spec.access != Access::write) {
      const char* suffix = spec.access == Access::read_write ? "_in" : "";
      scatter(read_tensor(file, spec.name + suffix, spec), spec, data);
    }
  }
  reference::compute(problem, tensors.data());
  std::vector<StoredTensor> outputs;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].access == Access::read) continue;
    outputs.push_back(gather(specs[i].name, specs[i], tensors[i]));
  }
  write_data_file(file, outputs);
}

}  // namespace
}  // namespace assay::python

extern "C" [[gnu::visibility("default")]] bool assay_describe(const char** text, const char* line) {
  return assay::python::answer(text, [&] {
    const assay::Problem problem = assay::python::read_problem(line);
    return assay::python::describe(problem, *assay::AbiProblem(problem).get());
  });
}

extern "C" [[gnu::visibility("default")]] bool assay_compute(const char** text, const char* line,
                                                             const char* file) {
  return assay::python::answer(text, [&] {
    assay::python::compute(assay::python::read_problem(line), file);
    return "";
  });
}
