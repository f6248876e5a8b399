#include "harness/running/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "harness/running/plugin_files.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

bool is_plain(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view("_-+=/.,:@%").find(character) != std::string_view::npos;
}

std::string from_anywhere(const std::string& path) { return std::filesystem::absolute(path); }

}  // namespace

std::string shell_quote(std::string_view word) {
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  const bool needs_escapes = printable(word) != word;
  std::string quoted = needs_escapes ? "$'" : "'";
  for (const char character : word) {
    const auto byte = static_cast<unsigned char>(character);
    if (needs_escapes && (byte < ' ' || byte > '~' || byte == '\\' || byte == '\'')) {
      quoted += fmt::format("\\{:03o}", byte);
    } else if (character == '\'') {
      quoted += R"('\'')";
    } else {
      quoted += character;
    }
  }
  return quoted + "'";
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_quote(word);
  return command;
}

std::string replay_command(const Case& subject, const Target& target, const RunSettings& settings) {
  Case located = subject;
  if (!located.data.empty()) located.data = from_anywhere(located.data);

  std::vector<std::string> words = target.environment;
  const char* interpreter = std::getenv(kPythonVariable);
  if (interpreter != nullptr && runs_in_python(target.backend, settings.plugin_folder)) {
    words.push_back(fmt::format("{}={}", kPythonVariable, interpreter));
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.insert(words.end(), {settings.program, "check", "-p", to_string(located)});
  const auto add = [&words](const char* option, std::string value) {
    words.insert(words.end(), {option, std::move(value)});
  };
  add("--backend", is_plugin_path(target.backend) ? from_anywhere(target.backend) : target.backend);
  add("--isa", target.isa);
  add("--threads", std::to_string(target.threads));
  add("--seed", std::to_string(settings.seed));
  if (!target.schedule.empty()) add("--schedule", target.schedule);
  if (!settings.contract.keys.empty()) add("--contract", to_flow(settings.contract));
  for (const Predecessor& earlier : target.after) {
    Value fields = brief_fields(earlier.problem);
    if (earlier.threads > 0 && earlier.threads != target.threads)
      fields.set("threads", Value::of_integer(earlier.threads));
    if (!earlier.schedule.empty()) fields.set("schedule", Value::of_text(earlier.schedule));
    add("--after", to_flow(fields));
  }
  if (!settings.database.empty()) add("--db", from_anywhere(settings.database));
  if (settings.timeout_s) add("--timeout", fmt::format("{}", *settings.timeout_s));
  if (settings.memory_limit) add("--memory-limit", std::to_string(*settings.memory_limit));
  if (settings.require_support) words.emplace_back("--require-support");
  if (settings.emulate) words.emplace_back("--emulate");
  return shell_command(words);
}

}  // namespace assay
