#include "optimized/tuning/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "problems/ops/fields.h"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
constexpr std::string_view kType = "tuning";

File open_file(const std::string& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), &std::fclose};
}

[[noreturn]] void fail_with_errno(const std::string& path, std::string_view action) {
  throw TuningError(
      fmt::format("{}: cannot {} the tuning database: {}", path, action, std::strerror(errno)));
}

TuningEntry read_entry(const Json& json) {
  return {.problem = json.at("problem").get<std::string>(),
          .machine = json.at("machine").get<std::string>(),
          .isa = json.at("isa").get<std::string>(),
          .threads = json.at("threads").get<int>(),
          .backend = json.at("backend").get<std::string>(),
          .schedule = json.at("schedule").get<std::string>(),
          .seconds = json.value("seconds", 0.0),
          .default_seconds = json.value("default_seconds", 0.0),
          .tuned = json.value("tuned", "")};
}

FittedPrices read_prices(const Json& json, const std::string& path) {
  constexpr double kMostCycles = 1e12;
  FittedPrices prices{.machine = json.at("machine").get<std::string>(),
                      .isa = json.at("isa").get<std::string>(),
                      .cycles = json.at("cycles").get<std::map<std::string, double>>(),
                      .fitted = json.value("fitted", "")};
  for (const auto& [event, cycles] : prices.cycles) {
    if (cycles > 0 && cycles <= kMostCycles) continue;
    throw TuningError(
        fmt::format("{}: the price of '{}' is {}; it must be above 0 and at most {:g}", path, event,
                    cycles, kMostCycles));
  }
  return prices;
}

Json json_of(const TuningEntry& entry) {
  return {{"problem", entry.problem}, {"machine", entry.machine},
          {"isa", entry.isa},         {"threads", entry.threads},
          {"backend", entry.backend}, {"schedule", entry.schedule},
          {"seconds", entry.seconds}, {"default_seconds", entry.default_seconds},
          {"tuned", entry.tuned}};
}

Json json_of(const FittedPrices& prices) {
  return {{"machine", prices.machine},
          {"isa", prices.isa},
          {"fitted", prices.fitted},
          {"cycles", prices.cycles}};
}

// One on each line, so that a database under version control has readable differences.
template <class Item>
std::string to_list(const std::vector<Item>& items) {
  std::string text = "[";
  const char* separator = "\n";
  for (const Item& item : items) {
    text += separator + json_of(item).dump(-1, ' ', false, Json::error_handler_t::replace);
    separator = ",\n";
  }
  return text + "\n]";
}

std::string to_text(const TuningDatabase& database) {
  std::string text = fmt::format(R"({{"type": "{}", "format": {}, "entries": {})", kType,
                                 kTuningFormat, to_list(database.entries()));
  if (!database.prices().empty()) text += R"(, "prices": )" + to_list(database.prices());
  return text + "}\n";
}

void replace_text(const std::string& path, const std::string& text) {
  const std::string draft = fmt::format("{}.{}.tmp", path, getpid());
  const File file = open_file(draft, "we");
  if (!file) fail_with_errno(path, "write");
  if (std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    std::remove(draft.c_str());
    errno = cause;
    fail_with_errno(path, "write");
  }
}

}  // namespace

TuningDatabase TuningDatabase::load(const std::string& path) {
  const File file = open_file(path, "re");
  if (!file) fail_with_errno(path, "read");
  TuningDatabase database;
  try {
    const Json json = Json::parse(file.get());
    if (!json.is_object() || json.value("type", "") != kType) {
      throw TuningError(fmt::format("{}: not a tuning database; `assay tune` writes one", path));
    }
    if (const auto format = json.at("format").get<Index>(); format != kTuningFormat) {
      throw TuningError(fmt::format(
          "{}: the tuning database has format {}, and this version of Assay reads format {}; use "
          "a newer Assay, or tune into a new file",
          path, format, kTuningFormat));
    }
    for (const Json& entry : json.at("entries").get_ref<const Json::array_t&>()) {
      database.merge(read_entry(entry));
    }
    const Json fits = json.value("prices", Json::array());
    for (const Json& prices : fits.get_ref<const Json::array_t&>())
      database.merge_prices(read_prices(prices, path));
  } catch (const Json::exception& error) {
    if (std::ferror(file.get()) != 0) fail_with_errno(path, "read");
    const std::string_view cause = error.what();  // Opens with the library's "[code] ".
    throw TuningError(
        fmt::format("{}: not a whole tuning database ({}); restore it, or tune into a new file",
                    path, cause.substr(cause.find(' ') + 1, 200)));
  }
  return database;
}

std::optional<std::string> TuningDatabase::find(const Problem& problem, std::string_view machine,
                                                std::string_view isa, int threads,
                                                std::string_view backend) const {
  const auto found = entries_.find(Key(to_string(problem), machine, isa, threads, backend));
  if (found == entries_.end()) return std::nullopt;
  return found->second.schedule;
}

const FittedPrices* TuningDatabase::find_prices(std::string_view machine,
                                                std::string_view isa) const {
  const auto found = prices_.find({std::string(machine), std::string(isa)});
  return found == prices_.end() ? nullptr : &found->second;
}

void TuningDatabase::merge_prices(const FittedPrices& prices) {
  FittedPrices& kept = prices_.try_emplace({prices.machine, prices.isa}, prices).first->second;
  if (std::tie(prices.fitted, prices.cycles) > std::tie(kept.fitted, kept.cycles)) kept = prices;
}

void TuningDatabase::merge(const TuningEntry& entry) {
  const Key key(entry.problem, entry.machine, entry.isa, entry.threads, entry.backend);
  TuningEntry& kept = entries_.try_emplace(key, entry).first->second;
  const auto rank = [](const TuningEntry& one) {
    return std::tuple(one.tuned, -one.seconds, one.schedule);
  };
  if (rank(entry) > rank(kept)) kept = entry;
}

void TuningDatabase::merge(const TuningDatabase& other) {
  for (const auto& item : other.entries_) merge(item.second);
  for (const auto& item : other.prices_) merge_prices(item.second);
}

std::vector<TuningEntry> TuningDatabase::entries() const {
  std::vector<TuningEntry> list;
  for (const auto& item : entries_) list.push_back(item.second);
  return list;
}

std::vector<FittedPrices> TuningDatabase::prices() const {
  std::vector<FittedPrices> list;
  for (const auto& item : prices_) list.push_back(item.second);
  return list;
}

void TuningDatabase::merge_into_file(const std::string& path) const {
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  if (error) throw TuningError(fmt::format("{}: {}", path, error.message()));

  // The lock is on the folder, since replacing the file would leave a lock on it behind. A file
  // system without locks still gets an atomic write.
  const File folder = open_file(real.parent_path(), "re");
  if (!folder) fail_with_errno(path, "write");
  while (flock(fileno(folder.get()), LOCK_EX) != 0 && errno == EINTR) continue;

  TuningDatabase merged = std::filesystem::exists(real, error) ? load(path) : TuningDatabase();
  merged.merge(*this);
  replace_text(real, to_text(merged));
}

std::string machine_key() {
  std::map<std::string, std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos || colon == 0) continue;
    facts[line.substr(0, line.find_last_not_of(" \t", colon - 1) + 1)] = line.substr(colon + 2);
  }
  if (facts.contains("CPU part")) {  // Arm's processors have numbers only.
    return fmt::format("AArch64 (implementer {}, part {})", facts["CPU implementer"],
                       facts["CPU part"]);
  }
  if (!facts.contains("model name")) return "unknown processor";
  // A hypervisor may give several generations one name.
  return fmt::format("{} (family {}, model {})", facts["model name"], facts["cpu family"],
                     facts["model"]);
}

}  // namespace assay
