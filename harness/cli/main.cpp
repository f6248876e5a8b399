// The program assay: parses the command line, runs one command, and turns errors into exit codes.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "harness/cli/command.h"
#include "harness/running/runner.h"
#include "harness/running/system/interrupt.h"
#include "harness/running/system/memory_budget.h"
#include "harness/session/installation.h"
#include "harness/suites/input_error.h"
#include "optimized/tuning/database.h"
#include "problems/ops/fields.h"
#include "reports/records/reading.h"

namespace assay {
namespace {

std::vector<Command> all_commands() {
  return {
      check_command(),        //
      sweep_command(),        //
      faults_command(),       //
      bench_command(),        //
      tune_command(),         //
      fit_command(),          //
      compare_command(),      //
      report_command(),       //
      import_command(),       //
      export_command(),       //
      list_command(),         //
      disassemble_command(),  //
      info_command(),         //
  };
}

void declare(CLI::App& parser, const Option& option) {
  if (option.value_name.empty()) {
    parser.add_flag_callback(
        option.names, [&option] { option.take(""); }, option.help);
    return;
  }
  const auto take_each = [&option](const CLI::results_t& texts) {
    for (const std::string& text : texts) option.take(text);
    return true;
  };
  CLI::Option* declared = parser.add_option(option.names, take_each, option.help);
  declared->type_name(option.value_name);
  declared->multi_option_policy(option.repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                  : CLI::MultiOptionPolicy::TakeLast);
  if (option.repeatable && !option.names.starts_with('-')) {
    declared->expected(0, -1)->allow_extra_args();
  }
}

// The parsing library names a stray word, but not what was meant.
[[noreturn]] void reject(const std::string& word, const Command* command,
                         const std::vector<Command>& commands) {
  std::vector<std::string> choices;
  if (command == nullptr) {
    for (const Command& one : commands) choices.push_back(one.name);
  } else {
    for (const Option& option : command->options) {
      choices.push_back(split_at_commas(option.names).back());
    }
  }
  const std::string where = command != nullptr ? "assay " + command->name : "assay";
  const char* kind = word.starts_with('-') ? "option" : command != nullptr ? "argument" : "command";
  const std::string hint =
      suggestion(word.substr(0, word.find('=')), {choices.begin(), choices.end()});
  throw InputError({"usage"}, "unknown " + std::string(kind) + " '" + word + "'" +
                                  (hint.empty() ? "; see `" + where + " --help`" : hint));
}

int parse_and_run(int count, char** arguments) {
  CLI::App parser("Assay checks and times deep-learning kernels.", "assay");
  parser.set_version_flag("--version",
                          "assay " + program_version() + " (" + program_commit() + ")");
  parser.require_subcommand(0, 1);
  parser.allow_extras();
  parser.get_formatter()->column_width(30);
  parser.footer(
      "Exit codes: 0 all that ran passed; 1 a wrong result, crash, time-out or regression; 2 bad "
      "usage or "
      "input;\n3 nothing was checked, or something that was asked for is not available.");

  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    CLI::App* part = parser.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(*part, option);
  }
  try {
    parser.parse(count, arguments);
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError({"usage"}, std::string(error.what()) + "; see --help");
  }

  const auto chosen = std::find_if(commands.begin(), commands.end(), [&](const Command& command) {
    return parser.got_subcommand(command.name);
  });
  const Command* command = chosen != commands.end() ? &*chosen : nullptr;
  for (const std::string& word : parser.remaining(true)) {
    if (word != "--") reject(word, command, commands);
  }
  if (command != nullptr) return command->run();
  std::fputs(parser.help().c_str(), stderr);
  return kExitBadInput;
}

int report(std::string_view message, int code) {
  std::fflush(stdout);
  std::fprintf(stderr, "assay: %s\n", printable(message).c_str());
  return code;
}

// Otherwise the next file to be opened would take its number, and get the console's text.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int run_program(int count, char** arguments) {
  fill_closed_streams();
  std::signal(SIGXFSZ, SIG_IGN);  // A file that may not grow is an error to report.
  std::signal(SIGCHLD, SIG_DFL);  // If a parent left it ignored, workers' statuses would be lost.
  try {
    const int code = parse_and_run(count, arguments);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return code;
    return report("cannot write to standard output", code == kExitPassed ? kExitFailed : code);
  } catch (const InputError& error) {
    return report(error.what(), kExitBadInput);
  } catch (const ResultsError& error) {
    return report(error.what(), kExitBadInput);
  } catch (const TuningError& error) {
    return report(error.what(), kExitBadInput);
  } catch (const Unavailable& error) {
    return report(error.what(), kExitNothingChecked);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kExitNothingChecked);
  } catch (const std::system_error& error) {
    return report(error.what(), is_lack_of_memory(error) ? kExitNothingChecked : kExitFailed);
  } catch (const Interrupted& error) {
    return report(error.what(), exit_code_for_signal(interrupt_signal()));
  } catch (const std::exception& error) {
    return report(error.what(), kExitFailed);
  }
}

}  // namespace
}  // namespace assay

int main(int count, char** arguments) { return assay::run_program(count, arguments); }
