// benchdnn's batch files and command lines: a stream of options, descriptors and includes.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>
#include <utility>

#include "harness/importing/formats.h"
#include "harness/importing/import_limits.h"
#include "harness/importing/onednn/benchdnn_options.h"
#include "harness/importing/text/command_line.h"
#include "harness/suites/filter.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOtherDrivers =
    "--binary --bnorm --brgemm --concat --eltwise --gnorm --graph --lnorm --lrn --pool --prelu "
    "--reduction --reorder --resampling --rnn --sdpa --self --shuffle --softmax --sum --zeropad";

std::optional<Op> driver_of(std::string_view word) {
  if (word == "--conv") return Op::conv;
  if (word == "--deconv") return Op::deconv;
  if (word == "--ip") return Op::ip;
  if (word == "--matmul") return Op::gemm;
  return std::nullopt;
}

// Reads all the words before it expands any list, so that too many combinations are refused early.
class Batch {
 public:
  explicit Batch(std::optional<Op> driver) : driver_(driver) {}

  // Throws Malformed.
  void take_word(std::string_view word, const Location& location) {
    if (word.size() > kWordBytesLimit) {
      throw Malformed(fmt::format("a word is over the limit of {} bytes", kWordBytesLimit));
    }
    if (driver_of(word) || (word.starts_with("--") && is_one_of(word, kOtherDrivers))) {
      // A driver starts a command.
      driver_ = driver_of(word);
      is_other_driver_ = !driver_;
      return reset();
    }
    if (is_other_driver_ || word.starts_with("-v")) return;
    if (!word.starts_with('-')) return take_descriptor(word, location);
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string key =
        lower_case(word.substr(0, equals).substr(word.starts_with("--") ? 2 : 1));
    const std::string value(word.substr(std::min(equals + 1, word.size())));
    if (key == "reset") return reset();
    if (key == "batch") return include(value, location);
    if (key == "match") return set_match(value);
    set_option(options_, key, value);
    kept_options_ = nullptr;
    if (equals == word.size()) throw Malformed(fmt::format("write --{}=VALUE, with no space", key));
  }

  // A backslash after a word, or alone, joins it to the next one with no space between.
  void take_file(LineReader& lines, bool is_included) {
    std::string word;
    Location location = lines.location();
    bool joins = false;
    const auto flush = [&] {
      try {
        if (!word.empty()) take_word(std::exchange(word, {}), location);
      } catch (const Malformed& error) {
        throw InputError(location, error.what());
      }
    };
    folders_.insert(folders_.begin(), fs::path(location.file).parent_path());
    for (std::string line; lines.next(line);) {
      if (is_included) budget_.spend(line, lines.location());
      for (std::string_view rest = without_indent(line); !rest.empty() && rest[0] != '#';) {
        std::string_view piece = rest.substr(0, rest.find_first_of(" \t"));
        rest = without_indent(rest.substr(piece.size()));
        if (!joins && piece != "\\") flush();
        if (word.empty()) location.line = lines.location().line;
        joins = piece.ends_with('\\');
        if (joins) piece.remove_suffix(1);
        if (word.size() <= kWordBytesLimit) word += piece;
      }
    }
    flush();
    earlier_folder_ = folders_.front();
    folders_.erase(folders_.begin());
  }

  // What is wrong in a batch file is an InputError, and in a command Malformed.
  void expand(Collection& collection) const {
    collection.files.insert(budget_.paths().begin(), budget_.paths().end());
    for (const auto* entry : order_) {
      const Op op = std::get<Op>(entry->first);
      const Use& use = entry->second;
      try {
        collection.attempt(use.times, use.location, [&] {
          Descriptor descriptor = read_descriptor(op, std::get<std::string>(entry->first));
          descriptor.count = multiply_counts(descriptor.count, use.times);
          add_combinations(op, *std::get<const BenchdnnOptions*>(entry->first), descriptor,
                           use.location, collection);
        });
      } catch (const Malformed& error) {
        if (!use.is_in_a_file) throw;
        throw InputError(use.location, error.what());
      }
    }
  }

 private:
  struct Use {
    Index times = 0;
    Location location;
    bool is_in_a_file = false;
  };
  using Requests = std::map<std::tuple<const BenchdnnOptions*, Op, std::string>, Use>;

  void reset() {
    options_.clear();
    kept_options_ = nullptr;
    match_ = nullptr;
  }

  void set_match(const std::string& pattern) {
    try {
      match_ = make_filter(pattern);
    } catch (const InputError&) {
      throw Malformed(fmt::format("--match is {}, not a regular expression", excerpt(pattern)));
    }
  }

  void take_descriptor(std::string_view word, const Location& location) {
    if (!driver_ && !resembles_descriptor(word)) {
      throw Malformed(excerpt(word) + " is neither an option nor a descriptor");
    }
    const std::optional<Op> op = driver_ ? driver_ : evident_op(word);
    if (!op) {
      throw Malformed(
          "conv and deconv descriptors look the same; say which these are with "
          "--from benchdnn-conv or --from benchdnn-deconv");
    }
    if (match_ && !match_(std::string(word), std::string(word))) return;
    if (kept_options_ == nullptr) kept_options_ = &*all_options_.insert(options_).first;
    const auto [entry, is_new] = requests_.try_emplace({kept_options_, *op, std::string(word)});
    ++entry->second.times;
    if (!is_new) return;
    entry->second.location = location;
    entry->second.is_in_a_file = !folders_.empty();
    order_.push_back(&*entry);
    combinations_ += combination_count(options_);
    if (combinations_ <= kCombinationLimit) return;
    throw InputError(location, fmt::format("the lists multiply to more than the limit of {} "
                                           "combinations; shorten them, or import in parts",
                                           kCombinationLimit));
  }

  // Beside the including files first, so that the result does not depend on the working directory.
  void include(const std::string& written, const Location& location) {
    std::vector<fs::path> folders = folders_;
    folders.insert(folders.end(), {fs::path(location.file).parent_path(), "", earlier_folder_});
    for (const fs::path& folder : folders) {
      const std::string path = folder / written;
      std::error_code error;
      if (!fs::is_regular_file(path, error)) continue;
      budget_.enter(path, location);
      LineReader lines(path == "-" ? "./-" : path);
      take_file(lines, true);
      return budget_.leave();
    }
    throw Malformed(
        fmt::format("the batch file {} is neither beside this one nor in the working "
                    "directory",
                    excerpt(written)));
  }

  std::optional<Op> driver_;
  bool is_other_driver_ = false;
  BenchdnnOptions options_;
  Filter match_;

  std::set<BenchdnnOptions> all_options_;
  const BenchdnnOptions* kept_options_ = nullptr;  // The copy of options_ among them, once made.
  Requests requests_;
  std::vector<const Requests::value_type*> order_;
  Index combinations_ = 0;

  IncludeBudget budget_;
  std::vector<fs::path> folders_;  // Of the open files, innermost first.
  fs::path earlier_folder_;        // Of the last one that was closed.
};

// After the program's name, or after a label that benchdnn's output puts before a command.
std::optional<Call> find_call(std::string_view line) {
  if (const auto command = from_program(line, "benchdnn")) {
    if (contains(*command, " --") || contains(*command, "\t--")) return Call{std::string(*command)};
  }
  for (const std::string_view label : {"__REPRO:", "run:", "create:"}) {
    const auto labelled = from_program(line, label);
    if (!labelled) continue;
    std::string command(labelled->substr(labelled->find_first_of(" \t")));
    std::ranges::replace(command, '\t', ' ');
    const bool is_result = label == "__REPRO:";
    const auto names_driver = [](const std::string& word) { return driver_of(word).has_value(); };
    if (is_result || std::ranges::any_of(split(command, ' '), names_driver))
      return Call{"benchdnn " + std::string(without_indent(command)), 1, !is_result};
  }
  return std::nullopt;
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  for (const Words& words : runs_of("benchdnn", call)) {
    Batch batch(Op::conv);  // benchdnn's own default.
    for (const std::string& word : words) batch.take_word(word, location);
    batch.expand(collection);
  }
}

}  // namespace

LineFormat benchdnn_lines() { return {find_call, read_call}; }

void read_benchdnn_batch(LineReader& lines, std::optional<Op> driver, Collection& collection) {
  Batch batch(driver);
  batch.take_file(lines, false);
  batch.expand(collection);
}

}  // namespace assay::importing
