#include "harness/importing/suite_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <functional>
#include <set>

#include "harness/suites/files.h"
#include "problems/ops/fields.h"

namespace assay::importing {
namespace {

namespace fs = std::filesystem;

// The name ends in a hash of the contents, so an import that fails half way cannot change the
// data of the suite that it was to replace.
std::string data_file_name(const Imported& imported) {
  constexpr std::size_t kLongestStem = 100;
  std::string stem = imported.name.substr(0, kLongestStem);
  std::replace_if(
      stem.begin(), stem.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  std::size_t hash = std::hash<std::string>()(to_string(imported.problem));
  for (const StoredTensor& tensor : imported.data) {
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes.data()),
                                 tensor.bytes.size());
    hash = hash * 31 + std::hash<std::string_view>()(bytes);
  }
  return fmt::format("{}-{:08x}.safetensors", stem, hash & 0xffffffff);
}

// Sizes stay on each problem's line, even where all agree.
Value shared_fields(const std::deque<Imported>& problems) {
  if (problems.size() < 2) return {};
  Value shared = brief_fields(problems.front().problem);
  for (const std::string& key : std::vector(shared.keys)) {
    if (!is_one_of(key, "op dir batch layout wei_layout dtype bias compute math constant_weights"))
      shared.erase(key);
  }
  for (const Imported& imported : problems) {
    if (shared.keys.empty()) break;
    const Value fields = brief_fields(imported.problem);
    for (const std::string& key : std::vector(shared.keys)) {
      if (fields.find(key) == nullptr || *fields.find(key) != *shared.find(key)) shared.erase(key);
    }
  }
  return shared;
}

std::string contracts_text(const std::deque<Imported>& problems) {
  std::set<std::string> names;
  for (const Imported& imported : problems) {
    if (imported.sums_in_f16) names.insert(imported.name);
  }
  if (names.empty()) return "";
  Value list = Value::of_list({});
  for (const std::string& name : names) list.items.push_back(Value::of_text(name));
  return "contracts:\n  - {match: {name: " + to_flow(list) + "}, sum_bits: 11}\n";
}

template <class Counted>
Index total(const std::deque<Counted>& list) {
  Index sum = 0;
  for (const Counted& item : list) sum += item.count;
  return sum;
}

void add_remarks(std::vector<std::string>& lines, const std::string& title,
                 std::deque<Remark> remarks) {
  if (remarks.empty()) return;
  std::stable_sort(remarks.begin(), remarks.end(),
                   [](const Remark& a, const Remark& b) { return a.count > b.count; });
  lines.push_back(title);
  for (const Remark& remark : remarks) {
    lines.push_back(printable(fmt::format("{:>8}  {} (first at {})", remark.count, remark.text,
                                          to_string(remark.first))));
  }
}

}  // namespace

std::vector<std::string> summary(const Collection& collection) {
  const std::size_t distinct = collection.problems().size();
  std::vector<std::string> lines = {fmt::format("Imported {} distinct problem{}, {} with repeats.",
                                                distinct, distinct == 1 ? "" : "s",
                                                total(collection.problems()))};
  add_remarks(lines, fmt::format("Skipped {}:", total(collection.skips())), collection.skips());
  add_remarks(lines, "Imported with a note:", collection.notes());
  return lines;
}

std::string suite_text(const Collection& collection, const std::string& data_folder) {
  std::string text;
  for (const std::string& line : summary(collection)) text += "# " + line + "\n";
  text += "version: 1\n";
  const Value defaults = shared_fields(collection.problems());
  if (!defaults.keys.empty()) text += "defaults: " + to_flow(defaults) + "\n";
  text += contracts_text(collection.problems()) + "problems:\n";
  for (const Imported& imported : collection.problems()) {
    Value line;
    if (!imported.name.empty()) line.set("name", Value::of_text(imported.name));
    if (imported.count != 1) line.set("count", Value::of_integer(imported.count));
    const Value fields = brief_fields(imported.problem);
    for (std::size_t i = 0; i < fields.keys.size(); ++i) {
      if (defaults.find(fields.keys[i]) == nullptr) line.set(fields.keys[i], fields.items[i]);
    }
    if (!imported.data.empty())
      line.set("data", Value::of_text(data_folder + "/" + data_file_name(imported)));
    text += "  - " + to_flow(line) + "\n";
  }
  return text;
}

Index write_suite(const Collection& collection, const std::string& path) {
  const fs::path folder = fs::path(path).parent_path() / (fs::path(path).stem().string() + ".data");
  for (const Imported& imported : collection.problems()) {
    if (imported.data.empty()) continue;
    std::error_code error;
    fs::create_directory(folder, error);
    if (error) throw InputError({folder}, "cannot be made: " + error.message());
    write_data_file(folder / data_file_name(imported), imported.data, to_string(imported.problem));
  }
  const std::string text = suite_text(collection, folder.filename());
  replace_file(path, {text});
  return std::ssize(text);
}

}  // namespace assay::importing
