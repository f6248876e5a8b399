// The options that several commands share.
#pragma once

#include <string_view>
#include <vector>

#include "harness/cli/command.h"
#include "harness/session/installation.h"
#include "harness/session/options.h"

namespace assay {

struct CommonOptions {
  RunOptions run = options_for(program_path());
  bool verbose = false;
};

// The named ones, such as "SUITE" and "--backend". They write to `options`, which must outlive
// them.
std::vector<Option> common_options(CommonOptions& options,
                                   const std::vector<std::string_view>& names);

// Those of check, sweep and bench alike, and the named ones.
std::vector<Option> gate_options(CommonOptions& options, std::vector<std::string_view> more);

// For --in-process: where the plug-in has a NAME.env, starts this program again with those
// variables, since the loader reads its own only then. The process stays the same.
void take_on_environment(const RunOptions& options);

}  // namespace assay
