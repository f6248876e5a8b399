// assay import: makes a suite of other tools' batch files, logs and models.
#include "harness/importing/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "harness/cli/command.h"
#include "harness/importing/import_limits.h"
#include "harness/importing/suite_writer.h"
#include "harness/running/runner.h"
#include "harness/suites/suite_limits.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

struct ImportOptions {
  std::vector<std::string> inputs;
  importing::Format format = importing::Format::automatic;
  importing::ModelOptions model;
  std::string out;
  bool strict = false;
};

importing::Format parse_source_format(const std::string& text) {
  try {
    return static_cast<importing::Format>(
        read_word("the format", Value::of_text(text), importing::format_names()));
  } catch (const ProblemError& error) {
    throw InputError({"--from"}, error.what());
  }
}

void add_size(importing::SymbolSizes& sizes, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) {
    throw InputError({"--dim"},
                     fmt::format("'{}' will not do; give NAME=N, such as batch=8", text));
  }
  sizes[text.substr(0, equals)] =
      parse_integer_option("--dim", text.substr(equals + 1), 0, importing::kSizeLimit);
}

void refuse_to_replace(const std::string& input, const ImportOptions& options) {
  std::error_code error;
  if (!std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, options.out, error)) return;
  throw InputError({options.out}, "this is one of the inputs; give -o another name");
}

void check_usage(const ImportOptions& options) {
  if (options.inputs.empty())
    throw InputError({"usage"}, "name a file to import, or - for standard input");
  for (const std::string& input : options.inputs) refuse_to_replace(input, options);
}

int run_import(const ImportOptions& options) {
  check_usage(options);
  importing::Collection collection;
  std::vector<std::string> empty;
  try {
    empty = importing::import_files(options.inputs, options.format, options.model, collection);
  } catch (const importing::MissingReader& error) {
    throw Unavailable(error.what());
  }

  for (const std::string& input : collection.files) refuse_to_replace(input, options);

  const auto& problems = collection.problems();
  if (problems.empty() && collection.skips().empty()) {
    throw InputError({empty.front()},
                     "no problem was found here; is --from right for this file? It is one of " +
                         joined(importing::format_names()));
  }
  for (const std::string& path : empty)
    fmt::print(stderr, "No problem was found in {}.\n", printable(path));
  for (const std::string& line : importing::summary(collection)) fmt::print(stderr, "{}\n", line);
  if (!collection.skips().empty() &&
      (options.strict || (problems.empty() && collection.met_malformed()))) {
    const importing::Remark& first = collection.skips().front();
    throw InputError(first.first, fmt::format("{} (nothing was written{})", first.text,
                                              options.strict ? ", because of --strict" : ""));
  }
  if (problems.empty()) {
    fmt::print(stderr, "Every problem was skipped, so nothing was written.\n");
    return kExitNothingChecked;
  }

  if (options.out.empty() || options.out == "-") {
    if (std::any_of(problems.begin(), problems.end(),
                    [](const auto& one) { return !one.data.empty(); })) {
      throw InputError({"usage"}, "the tests' data go beside the suite, so name one with -o");
    }
    fmt::print("{}", importing::suite_text(collection, ""));
  } else if (importing::write_suite(collection, options.out) > kSuiteBytesLimit) {
    fmt::print(stderr, "The suite is over the size limit of {} MiB; split it before use.\n",
               kSuiteBytesLimit >> 20);
  }
  return kExitPassed;
}

}  // namespace

Command import_command() {
  using Text = const std::string&;
  const auto options = std::make_shared<ImportOptions>();
  return {
      "import",
      "Make a suite of other tools' batch files, logs and models",
      {{"FILE", "FILE", "Files to read; - is standard input. For ONNX, also test folders",
        [options](Text text) { options->inputs.push_back(text); }, true},
       {"--from", "FORMAT", joined(importing::format_names()) + " (default: auto)",
        [options](Text text) { options->format = parse_source_format(text); }},
       {"-o,--out", "SUITE", "The suite to write (default: standard output)",
        [options](Text text) { options->out = text; }},
       {"--dim", "NAME=N", "A symbolic size of an ONNX model",
        [options](Text text) { add_size(options->model.sizes, text); }, true},
       {"--fuse", "", "Make the element-wise nodes after an ONNX operator its bias and post-ops",
        [options](Text) { options->model.fuse = true; }},
       {"--strict", "", "Fail, and write nothing, if any problem is skipped",
        [options](Text) { options->strict = true; }}},
      [options] { return run_import(*options); }};
}

}  // namespace assay
