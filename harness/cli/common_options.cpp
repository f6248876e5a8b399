#include "harness/cli/common_options.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <system_error>

#include "harness/running/plugin_files.h"
#include "problems/contract.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"
#include "reports/records/output_file.h"

namespace assay {
namespace {

constexpr Index kMostThreads = 4096, kMostJobs = 256, kMostShards = 1 << 20;

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw InputError({"--shard"}, fmt::format("'{}' will not do; give I/N, such as 1/4", text));
  }
  const Index count = parse_integer_option("--shard", text.substr(slash + 1), 1, kMostShards);
  const Index number = parse_integer_option("--shard", text.substr(0, slash), 1, count);
  return {static_cast<int>(number), static_cast<int>(count)};
}

std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error == std::errc() && end == text.end()) return seed;
  throw InputError({"--seed"},
                   fmt::format("'{}' will not do; give a whole number from 0 to 2^64 - 1", text));
}

Index parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string unit = lower_case(split_at_commas({end, text.end()}).front());
  const std::vector<std::string> prefixes = {"", "k", "m", "g", "t"};
  for (const std::string& prefix : prefixes) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (error == std::errc() && matches && number >= 1 && number < 0x1p62 &&
        text.find(',') == std::string_view::npos) {
      return static_cast<Index>(number);
    }
    number *= 1024;
  }
  throw InputError({"--memory-limit"},
                   fmt::format("'{}' will not do; give a size such as 512M or 8G", text));
}

// The braces of a map may be left out.
Value parse_map(const std::string& text) {
  return parse_flow(text.starts_with('{') ? text : "{" + text + "}");
}

Value parse_contract(const std::string& text) {
  try {
    Value keys = parse_map(text);
    amended({}, keys);
    return keys;
  } catch (const ProblemError& error) {
    throw InputError({"--contract"}, error.what());
  }
}

Predecessor parse_predecessor(const std::string& text) {
  try {
    Value fields = parse_map(text);
    Predecessor earlier;
    if (const Value* threads = fields.find("threads")) {
      earlier.threads =
          static_cast<int>(parse_integer_option("--after", threads->text, 1, kMostThreads));
    }
    if (const Value* schedule = fields.find("schedule")) earlier.schedule = schedule->text;
    for (const char* key : {"threads", "schedule", "name", "count"}) fields.erase(key);
    earlier.problem = parse_problem(fields);
    return earlier;
  } catch (const ProblemError& error) {
    throw InputError({"--after"}, error.what());
  }
}

std::string not_empty(const char* option, const std::string& text) {
  if (text.empty()) throw InputError({option}, "the value is empty");
  return text;
}

// Where the results take standard output, the console's text moves to standard error.
std::string parse_out(const std::string& text) {
  if (text == "-") throw InputError({"--out"}, "name a file: the summary goes to standard output");
  if (descriptor_named_by(text) != STDOUT_FILENO) return not_empty("--out", text);
  const int results = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return fmt::format("/dev/fd/{}", results);
}

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

using Text = const std::string&;

std::vector<Option> selection_options(RunOptions& options) {
  Selection& selection = options.selection;
  return {
      {"SUITE", "FILE", "Suite files, or names of shipped suites",
       [&selection](Text text) { selection.suites.push_back(text); }, true},
      {"-p,--problem", "PROBLEM", "A problem in its one-line form: '{op: gemm, m: 8, n: 8, k: 8}'",
       [&selection](Text text) { selection.problems.push_back(text); }, true},
      {"--set", "KEY=VALUE", "Override a key of every problem",
       [&selection](Text text) { selection.settings.push_back(text); }, true},
      {"--filter", "REGEX", "Keep the cases whose suite or name matches",
       [&selection](Text text) { selection.filter = text; }},
      {"--shard", "I/N", "Do part I of N, counting from 1",
       [&options](Text text) { options.shard = parse_shard(text); }},
      {"--case", "N", "Keep only the Nth of the cases that `list` prints, from 1",
       [&options](Text text) { options.case_number = parse_integer_option("--case", text, 1); }}};
}

std::vector<Option> target_options(RunOptions& options) {
  return {
      {"--backend", "NAME|PATH", "A backend to test (default: cpu)",
       [&options](Text text) { add_once(options.backends, not_empty("--backend", text)); }, true},
      {"--against", "NAME|PATH", "A peer to compare with; its verdicts never change the exit code",
       [&options](Text text) { add_once(options.peers, not_empty("--against", text)); }, true},
      {"--isa", "NAME|all", "Instruction sets, with commas (default: the best native one)",
       [&options](Text text) {
         for (Text item : split_at_commas(text)) add_once(options.isas, lower_case(item));
       },
       true},
      {"--emulate", "", "Interpret generated code even where this CPU could run it",
       [&options](Text) { options.settings.emulate = true; }},
      {"--threads", "N", "Thread counts for the kernels, with commas (default: all cores)",
       [&options](Text text) {
         for (Text item : split_at_commas(text)) {
           add_once(options.threads,
                    static_cast<int>(parse_integer_option("--threads", item, 1, kMostThreads)));
         }
       },
       true},
      {"--schedule", "TEXT", "Force one of the backend's schedules",
       [&options](Text text) { options.schedule = text; }},
      {"--contract", "KEYS", "Conditions that the kernels come with: '{alignment: 32}'",
       [&options](Text text) { options.settings.contract = parse_contract(text); }},
      {"--after", "PROBLEM", "Run this problem first, in the same process",
       [&options](Text text) { options.after.push_back(parse_predecessor(text)); }, true}};
}

std::vector<Option> running_options(RunOptions& options) {
  RunSettings& settings = options.settings;
  return {
      {"--jobs", "N", "Cases to check at once",
       [&options](Text text) {
         options.jobs = static_cast<int>(parse_integer_option("--jobs", text, 1, kMostJobs));
       }},
      {"--seed", "N", "Seed of all generated data (default: 0)",
       [&settings](Text text) { settings.seed = parse_seed(text); }},
      {"--timeout", "S", "Seconds for one call of a backend (default: 4, more for large problems)",
       [&settings](Text text) { settings.timeout_s = parse_seconds_option("--timeout", text); }},
      {"--memory-limit", "SIZE", "Refuse problems that need more, such as 8G (default: 3/4 of RAM)",
       [&settings](Text text) { settings.memory_limit = parse_size(text); }},
      {"--require-support", "", "Count a declined problem as a failure",
       [&settings](Text) { settings.require_support = true; }},
      {"--db", "FILE", "A tuning database",
       [&settings](Text text) { settings.database = not_empty("--db", text); }},
      {"--dump", "DIR", "Write each failure's tensors to a data file in this folder",
       [&settings](Text text) { settings.dump_folder = not_empty("--dump", text); }},
      {"--out", "FILE", "Write result records, as JSON Lines",
       [&options](Text text) { options.out = parse_out(text); }},
      {"--resume", "", "Keep what the --out file holds of this run, and do the rest",
       [&options](Text) { options.resume = true; }},
      {"--in-process", "", "Run the backend in this process, for a debugger or a sanitizer",
       [&settings](Text) { settings.in_process = true; }},
      {"--fail-fast", "", "Stop after the first case that fails",
       [&options](Text) { options.fail_fast = true; }},
      {"--min-checked", "PERCENT", "Fail if a backend checks less of its cases than this",
       [&options](Text text) {
         options.min_checked = parse_percent_option("--min-checked", text, 100);
       }}};
}

}  // namespace

std::vector<Option> common_options(CommonOptions& options,
                                   const std::vector<std::string_view>& names) {
  std::vector<Option> all = {{"-v,--verbose", "", "Print a line for every case",
                              [&options](Text) { options.verbose = true; }}};
  for (const auto group : {selection_options, target_options, running_options}) {
    for (Option& option : group(options.run)) all.push_back(std::move(option));
  }
  std::vector<Option> chosen;
  for (const std::string_view name : names) {
    const auto option = std::find_if(all.begin(), all.end(), [name](const Option& one) {
      const std::vector<std::string> aliases = split_at_commas(one.names);
      return std::count(aliases.begin(), aliases.end(), name) > 0;
    });
    chosen.push_back(all.at(option - all.begin()));
  }
  return chosen;
}

std::vector<Option> gate_options(CommonOptions& options, std::vector<std::string_view> more) {
  more.insert(more.begin(), "SUITE");
  more.insert(
      more.end(),
      {"--set",          "--filter",          "--shard",       "--backend",   "--isa",  "--threads",
       "--schedule",     "--contract",        "--db",          "--jobs",      "--seed", "--timeout",
       "--memory-limit", "--require-support", "--min-checked", "--fail-fast", "--dump", "--out",
       "--resume",       "--verbose"});
  return common_options(options, more);
}

void take_on_environment(const RunOptions& options) {
  constexpr const char* kMark = "ASSAY_HAS_ENVIRONMENT";
  if (!options.settings.in_process || std::getenv(kMark) != nullptr) return;
  const std::string plugin = find_plugin(
      options.backends.empty() ? "cpu" : options.backends.front(), options.settings.plugin_folder);
  if (access(environment_file(plugin).c_str(), F_OK) != 0) return;
  const std::vector<std::string> words = command_line();
  const std::vector<std::string> variables =
      worker_environment(plugin, {std::string(kMark) + "=1"});
  execve(program_path().c_str(), to_c_list(words).data(), to_c_list(variables).data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + program_path());
}

}  // namespace assay
