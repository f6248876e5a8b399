// The options that several commands share, and what they come to.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/cli/command.h"
#include "harness/running/runner.h"
#include "harness/suites/suite.h"

namespace assay {

struct Shard {
  int number = 1, count = 1;  // From 1.
};

// As typed: an option that was not given is empty.
struct CommonOptions {
  Selection selection;
  Shard shard;
  std::optional<Index> case_number;  // From 1, among this shard's cases.
  std::vector<std::string> backends, peers, isas;
  std::vector<int> threads;
  std::optional<int> jobs;
  std::string schedule, out;
  RunSettings settings;
  bool resume = false, verbose = false;
};

// The named ones of: SUITE -p --set --filter --shard --case --backend --against --isa --threads
// --emulate --jobs
// --seed --timeout --memory-limit --require-support --schedule --dump --db --out --resume
// --verbose. They write to `options`, which must outlive them. Also fills in where the program, its
// plug-ins and its suites are.
std::vector<Option> common_options(CommonOptions& options,
                                   const std::vector<std::string_view>& names);

// Throws InputError where --out names this file.
void refuse_to_overwrite(const CommonOptions& options, const std::string& input);

// In order. Every shard works out the same division, balanced by cost.
std::vector<std::size_t> shard_indices(const std::vector<Case>& cases, const Shard& shard);

struct Share {
  std::vector<Case> cases;
  std::vector<std::size_t> indices;  // Of each, among the cases of all shards.
  std::string selection;             // A digest of all of those, and of the options.
};

// This shard's cases. Throws InputError, also where neither a suite nor a problem was given.
Share select_share(const CommonOptions& options);
std::vector<Case> select_cases(const CommonOptions& options);

struct Lineup {
  // Every backend and peer at every ISA and thread count; by default `cpu`, at its best native ISA,
  // on all cores.
  std::vector<Target> targets;
  std::vector<BackendVersion> versions;
  std::vector<std::string> notes;  // Such as the ISAs that `--isa all` had to leave out.
};

// Starts each backend once, to see that it is there. Throws InputError and Unavailable.
Lineup choose_targets(const CommonOptions& options);

}  // namespace assay
