#include "harness/importing/text/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "harness/importing/draft.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Takes one word off the line. MIOpenDriver's flags -# and -& are logged without quotes.
std::string take_word(std::string_view& line) {
  std::string word;
  char quote = 0;
  for (; !line.empty(); line.remove_prefix(1)) {
    const char c = line.front();
    if (quote != 0) {
      if (c == quote) {
        quote = 0;
      } else {
        word += c;
      }
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '\\' && line.size() > 1) {
      line.remove_prefix(1);
      word += line.front();
    } else if (is_blank(c) || contains(";|<>", {&c, 1})) {
      break;
    } else {
      word += c;
    }
  }
  return word;
}

std::vector<Words> split_commands(std::string_view line) {
  std::vector<Words> commands(1);
  while (!line.empty() && !line.starts_with('#')) {
    if (line.starts_with("2>") || line.starts_with("1>")) line.remove_prefix(1);
    if (is_blank(line.front())) {
      line.remove_prefix(1);
    } else if (contains(";|&<>", line.substr(0, 1))) {
      line.remove_prefix(1);
      commands.emplace_back();
    } else {
      commands.back().push_back(take_word(line));
    }
  }
  return commands;
}

// Calls visit(name, spelling) for each spelling in the list, until it returns true.
template <class Visit>
void for_each_spelling(std::string_view list, Visit visit) {
  std::string_view name;
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = end + 1) {
    for (end = begin; end < list.size() && list[end] != ' ' && list[end] != '/';) ++end;
    const std::string_view spelling = list.substr(begin, end - begin);
    if (begin == 0 || list[begin - 1] == ' ') name = spelling;
    if (visit(name, spelling)) return;
  }
}

}  // namespace

std::optional<std::string_view> from_program(std::string_view line, std::string_view program) {
  for (std::size_t at = 0; (at = line.find(program, at)) != line.npos; ++at) {
    std::string_view rest = line.substr(at + program.size());
    if (rest.starts_with(".exe")) rest.remove_prefix(4);
    if (rest.starts_with('"') || rest.starts_with('\'')) rest.remove_prefix(1);
    if (rest.empty() || !is_blank(rest.front())) continue;
    const bool is_in_backticks = std::ranges::count(line.substr(0, at), '`') % 2 == 1;
    return line.substr(0, is_in_backticks ? line.find('`', at) : line.npos).substr(at);
  }
  return std::nullopt;
}

std::vector<Words> runs_of(std::string_view program, std::string_view line) {
  // The name may have been the end of a path in quotes.
  if (line.starts_with(program))
    line.remove_prefix(std::min(line.find_first_of(" \t"), line.size()));
  std::vector<Words> commands = split_commands(line), runs = {std::move(commands.front())};
  for (std::size_t i = 1; i < commands.size(); ++i) {
    const auto found = std::find_if(commands[i].begin(), commands[i].end(), [&](const auto& word) {
      return word.ends_with(program) || word.ends_with(std::string(program) + ".exe");
    });
    if (found != commands[i].end()) runs.emplace_back(found + 1, commands[i].end());
  }
  return runs;
}

bool is_flag(std::string_view word) {
  return word.starts_with('-') && word.find_first_not_of("-0123456789.") != word.npos;
}

std::string flags_of(std::string_view call) {
  std::string flags;
  for (const std::string& word : split(call, ' ')) {
    if (is_flag(word)) flags += word.substr(0, word.find('=')) + ' ';
  }
  return flags;
}

bool stops_before(std::string_view call, std::string_view opening, std::string_view last) {
  const std::string flags = flags_of(call);
  const std::string begun = flags.substr(0, flags.rfind(' '));  // The last flag may be cut too.
  return (opening.starts_with(begun) || flags.starts_with(opening)) && !contains(flags, last);
}

std::size_t Arguments::repeats(std::string_view key) const {
  return has(key) ? values_.find(key)->second.size() : 0;
}

Arguments Arguments::nth(std::size_t index, std::size_t count) const {
  Arguments chosen;
  for (const auto& [key, uses] : values_)
    chosen.set(key, uses.size() >= count ? uses[index] : uses.back());
  return chosen;
}

Arguments Arguments::over(const Arguments& defaults) const {
  Arguments all = *this;
  all.values_.insert(defaults.values_.begin(), defaults.values_.end());
  return all;
}

std::string Arguments::text(std::string_view key, std::string_view fallback) const {
  const auto found = values_.find(key);
  return lower_case(found != values_.end() ? std::string_view(found->second.back()) : fallback);
}

Index Arguments::size(std::string_view key, Index fallback) const {
  return has(key) ? read_size(key, text(key)) : fallback;
}

float Arguments::number(std::string_view key, float fallback) const {
  return has(key) ? read_number(key, text(key)) : fallback;
}

bool Arguments::is_on(std::string_view key) const {
  const std::string word = text(key);
  double number = 1;
  const char* end = word.data() + word.size();
  const bool is_zero = std::from_chars(word.data(), end, number).ptr == end && number == 0;
  return !is_zero && !is_one_of(word, " false no none");
}

std::optional<std::string_view> find_flag(std::string_view list, std::string_view spelling) {
  std::optional<std::string_view> found;
  const std::string lower = lower_case(spelling);
  for_each_spelling(list, [&](std::string_view name, std::string_view listed) {
    const bool same = listed.size() == spelling.size() &&
                      (listed == spelling || (listed.size() > 1 && lower_case(listed) == lower));
    if (same) found = name;
    return same;
  });
  return found;
}

bool has_flag(const Words& words, const FlagList& flags) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i].substr(0, words[i].find('='));
    const std::string spelling(std::ranges::find_if(word, is_letter), word.end());
    const bool has_number = i + 1 < words.size() && words[i + 1].find_first_of("0123456789") == 0;
    if ((word.starts_with('-') || has_number) && find_flag(flags.with_value, spelling)) return true;
  }
  return false;
}

std::string suggest_flag(const FlagList& flags, std::string_view spelling) {
  std::vector<std::string_view> choices;
  for (const std::string_view list : {flags.with_value, flags.without_value}) {
    for_each_spelling(list, [&](std::string_view, std::string_view listed) {
      if (listed.size() > 1) choices.push_back(listed);
      return false;
    });
  }
  return suggestion(spelling, choices);
}

Arguments read_flags(const Words& words, std::size_t first, const FlagList& flags) {
  Arguments arguments;
  for (std::size_t i = first; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) throw Malformed(excerpt(word) + " stands where a flag should");
    const bool is_long = word.starts_with("--");
    const std::size_t equals = is_long ? word.find('=') : word.npos;
    const std::string spelling = is_long ? word.substr(0, equals).substr(2) : word.substr(1);
    const auto name = find_flag(flags.with_value, spelling);
    const auto lone = name ? std::nullopt : find_flag(flags.without_value, spelling);
    if (!name && !lone) {
      throw Malformed(fmt::format("unknown flag {}{}", excerpt(word.substr(0, equals)),
                                  suggest_flag(flags, spelling)));
    }
    const bool value_follows = i + 1 < words.size() && (name || !words[i + 1].starts_with('-'));
    if (name && equals == word.npos && !value_follows) throw Malformed(word + " has no value");
    arguments.set(std::string(name ? *name : *lone), equals != word.npos ? word.substr(equals + 1)
                                                     : value_follows     ? words[++i]
                                                                         : "1");
  }
  return arguments;
}

}  // namespace assay::importing
