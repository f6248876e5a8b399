// A fixture for tests that run the program through a shell, in a folder of their own.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/running/replay.h"

namespace assay {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Texts = std::vector<std::string>;

#ifdef __x86_64__
inline const std::string kVectorIsa = "avx2", kForeignIsa = "neon";
#else
inline const std::string kVectorIsa = "neon", kForeignIsa = "avx2";
#endif

// The row counts at which test_plugin.cpp misbehaves.
enum Rows {
  kCrashes = 13,
  kHangs,
  kIsWrong,
  kDeclines,
  kExits,
  kChatters,
  kOverReads,
  kForks,
  kForksAndIsWrong,
  kLeavesAChild,
  kHoards,
  kChildHoards,
  kChildrenShare
};

inline std::string problem(int rows) {
  return "{op: gemm, m: " + std::to_string(rows) + ", n: 3, k: 5}";
}

inline std::string problems(const std::vector<int>& rows) {
  std::string options;
  for (const int count : rows) options += " -p '" + problem(count) + "'";
  return options;
}

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

class Program : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "assay it's-XXXXXX";
    folder_ = mkdtemp(pattern.data());
    fs::copy_file(ASSAY_TEST_PLUGIN, folder_ / "mine.so");
  }
  void TearDown() override { fs::remove_all(folder_); }

  // Starts the command in the test's folder, where `assay` is on the path.
  pid_t start(const std::string& command) {
    const std::string line = "cd " + shell_quote(folder_.string()) +
                             "; exec >out 2>err; PATH=" + shell_quote(ASSAY_BINARY_DIR) +
                             ":$PATH; " + command;
    const pid_t child = fork();
    if (child == 0) _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
    return child;
  }
  static int finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  int shell(const std::string& command) { return finish(start(command)); }
  int run(const std::string& arguments) {
    return shell("assay " + arguments + " --backend ./mine.so --out results");
  }

  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder_ / name).rdbuf();
    return text.str();
  }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
  }
  std::vector<Json> lines(const std::string& name = "results") const {
    std::vector<Json> parsed;
    std::ifstream file(folder_ / name);
    for (std::string line; std::getline(file, line);) parsed.push_back(Json::parse(line));
    return parsed;
  }
  Texts column(const std::string& key) const {
    Texts values;
    for (const Json& line : lines()) {
      if (line.at("type") == "result") values.push_back(line.value(key, ""));
    }
    return values;
  }

  // Starts a run, and returns it and its worker once that has begun to hang.
  std::pair<pid_t, pid_t> start_hanging_run(int rows = kHangs, const std::string& options = "") {
    const pid_t run = start("exec assay check --backend ./mine.so --timeout 600 --out results" +
                            problems({2, rows, 3}) + options);
    for (int tries = 0; tries < 6000 && !read("err").ends_with('\n'); ++tries) usleep(10000);
    const std::string said = read("err");
    return {run, std::stoi(said.substr(said.rfind(' ')))};
  }
  static bool goes_away(pid_t process) {
    for (int tries = 0; tries < 3000; ++tries, usleep(10000)) {
      std::string number, name, state;
      std::ifstream("/proc/" + std::to_string(process) + "/stat") >> number >> name >> state;
      if (state.empty() || state == "Z") return true;
    }
    return false;
  }

  fs::path folder_;
};

}  // namespace assay
