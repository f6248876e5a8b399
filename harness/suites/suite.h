// Expands suite files and command-line problems into cases. All input is read and validated here,
// before anything runs. docs/suites.md is the reference for the format.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "harness/suites/case.h"
#include "harness/suites/ranges.h"

namespace assay {

// What the command line asks for.
struct Selection {
  std::vector<std::string> suites;          // Paths; or names of suites under a search folder.
  std::vector<std::string> problems;        // -p: one-line problems
  std::vector<std::string> settings;        // --set: KEY=VALUE
  std::string filter;                       // --filter: a regular expression, or empty
  std::vector<std::string> search_folders;  // Where the shipped suites are.
};

// Throws InputError. The result may be empty. Each data file's header is checked against its
// problem, so a missing, truncated or mismatched one is found now.
std::vector<Case> load_cases(const Selection& selection);

// Every suite that the selection reads, and every data file that is named there, even for a problem
// that gives no case. Throws InputError.
std::set<std::string> input_files(const Selection& selection);

// One space for each `sweep:` section, or the whole space where no suite is named. Settings narrow
// every one of them. Throws InputError.
std::vector<SweepSpace> load_sweeps(const Selection& selection);

}  // namespace assay
