// Runs a suite inside your own GoogleTest program, as one test for each problem:
//
//   ASSAY_SUITE_TESTS(MyKernel, "conformance", "--backend", "./my_kernel.so", "--threads", "2");
//
// The arguments are those of `assay check`. Each test runs that program, so a crash or a hang in a
// kernel fails one test. A declined problem or a known failure is a skipped test. C++17.
#ifndef ASSAY_GTEST_HPP
#define ASSAY_GTEST_HPP

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

// The CMake target assay::gtest sets the installed program's path. Otherwise PATH is searched.
#ifndef ASSAY_PROGRAM
#define ASSAY_PROGRAM "assay"
#endif

namespace assay::gtest {

using Arguments = std::vector<std::string>;

struct SuiteCase {
  Arguments arguments;     // Of the whole suite.
  std::size_t number = 0;  // From 1. With 0, the suite could not be listed, and `text` says why.
  std::string text;        // The one-line problem.
};

inline void PrintTo(const SuiteCase& subject, std::ostream* out) { *out << subject.text; }

namespace detail {

class ScratchFile {
 public:
  ScratchFile() : path_(::testing::TempDir() + "assay-XXXXXX") { close(mkstemp(path_.data())); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

  std::string contents() const {
    std::ifstream file(path_);
    return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
  }

 private:
  std::string path_;
};

struct Outcome {
  int exit_code = -1;
  std::string output, errors;
};

// No shell sees the arguments.
inline Outcome run(const char* command, Arguments arguments) {
  arguments.insert(arguments.begin(), {ASSAY_PROGRAM, command});
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  const ScratchFile output, errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.path().c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {-1, "", "cannot run " + arguments[0] + ": " + std::strerror(error)};

  int status = 0;
  pid_t ended = waitpid(child, &status, 0);
  while (ended < 0 && errno == EINTR) ended = waitpid(child, &status, 0);
  const bool exited = ended == child && WIFEXITED(status);
  return {exited ? WEXITSTATUS(status) : -1, output.contents(), errors.contents()};
}

// The arguments that choose problems, which are all that `assay list` takes.
inline Arguments selection_in(const Arguments& arguments) {
  const auto is_among = [](const std::string& word, const Arguments& words) {
    return std::find(words.begin(), words.end(), word) != words.end();
  };
  Arguments selection;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    if (is_among(word, {"--require-support", "--fail-fast", "--emulate", "--in-process",
                        "--verbose", "-v"}))
      continue;
    const bool is_option = word.size() > 1 && word[0] == '-';
    const std::string option = word.substr(0, word.find('='));
    const bool selects =
        !is_option || is_among(option, {"-p", "--problem", "--set", "--filter", "--shard"});
    if (selects) selection.push_back(word);
    const bool value_follows = is_option && option == word && index + 1 < arguments.size();
    if (value_follows) ++index;
    if (value_follows && selects) selection.push_back(arguments[index]);
  }
  return selection;
}

}  // namespace detail

// Never empty: a suite that is malformed, or selects nothing, gives one case that fails.
inline std::vector<SuiteCase> suite_cases(const Arguments& arguments) {
  const detail::Outcome listed = detail::run("list", detail::selection_in(arguments));
  if (listed.exit_code != 0 || listed.output.empty()) return {{arguments, 0, listed.errors}};
  std::vector<SuiteCase> cases;
  std::istringstream lines(listed.output);
  for (std::string line; std::getline(lines, line);) {
    cases.push_back({arguments, cases.size() + 1, line});
  }
  return cases;
}

// The case's number, then its name, where it has one, in the characters that GoogleTest allows.
inline std::string test_name(const ::testing::TestParamInfo<SuiteCase>& info) {
  const std::string &text = info.param.text, key = "{name: ";
  std::string name = std::to_string(info.param.number);
  if (text.compare(0, key.size(), key) != 0) return name;
  name += '_';
  for (const char letter : text.substr(key.size(), text.find(',') - key.size())) {
    name += std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  }
  return name;
}

// Passes, fails or skips the current test.
inline void check(const SuiteCase& subject) {
  if (subject.number == 0) GTEST_FAIL() << "no problem was listed: " << subject.text;
  const detail::ScratchFile results;
  Arguments arguments = subject.arguments;
  arguments.insert(arguments.end(),
                   {"--case", std::to_string(subject.number), "--out", results.path()});
  const detail::Outcome checked = detail::run("check", arguments);
  if (checked.exit_code == 0) return;
  // Alone, a known failure is no pass of a run. As one test among a suite's it is.
  if (checked.exit_code == 3 &&
      results.contents().find(R"("status":"known_failure")") != std::string::npos)
    return;
  // A backend that is missing also exits with 3, but leaves no record.
  if (checked.exit_code == 3 && results.contents().find(R"("status":)") != std::string::npos) {
    GTEST_SKIP() << checked.output;
  }
  GTEST_FAIL() << checked.output << checked.errors;
}

}  // namespace assay::gtest

// Defines the tests Assay/NAME.Passes/1, Assay/NAME.Passes/2_stem and so on.
#define ASSAY_SUITE_TESTS(NAME, ...)                                                            \
  class NAME : public ::testing::TestWithParam<::assay::gtest::SuiteCase> {};                   \
  TEST_P(NAME, Passes) { ::assay::gtest::check(GetParam()); }                                   \
  INSTANTIATE_TEST_SUITE_P(                                                                     \
      Assay, NAME,                                                                              \
      ::testing::ValuesIn(::assay::gtest::suite_cases(::assay::gtest::Arguments{__VA_ARGS__})), \
      ::assay::gtest::test_name)

#endif  // ASSAY_GTEST_HPP
