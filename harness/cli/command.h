// A command as a value: its options and what it does. Only main.cpp knows the parsing library.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

enum ExitCode { kExitPassed = 0, kExitFailed = 1, kExitBadInput = 2, kExitNothingChecked = 3 };

constexpr int exit_code_for_signal(int signal) { return 128 + signal; }  // As a shell has it.

struct Option {
  std::string names;       // "--jobs", "-p,--problem", or "SUITE" for the plain arguments.
  std::string value_name;  // "N". Empty for a flag, whose `take` gets "".
  std::string help;
  std::function<void(const std::string& text)> take;  // May throw InputError.
  bool repeatable = false;
};

// `run` returns the exit code. It may throw InputError (2), Unavailable (3) or Interrupted (130).
struct Command {
  std::string name, summary;
  std::vector<Option> options;
  std::function<int()> run;
};

// These throw InputError, naming the option and what it takes.
Index parse_integer_option(std::string_view option, std::string_view text, Index least,
                           Index most = std::numeric_limits<Index>::max());
double parse_seconds_option(std::string_view option, std::string_view text);  // Above zero.
// Takes "5" or "5%", and returns 0.05.
double parse_percent_option(std::string_view option, std::string_view text, double most = 1e6);

std::vector<std::string> split_at_commas(std::string_view text);  // Drops spaces.

Command check_command();
Command sweep_command();
Command faults_command();
Command bench_command();
Command tune_command();
Command fit_command();
Command compare_command();
Command report_command();
Command import_command();
Command export_command();
Command list_command();
Command disassemble_command();
Command info_command();

}  // namespace assay
