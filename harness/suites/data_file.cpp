#include "harness/suites/data_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "harness/suites/files.h"
#include "problems/ops/value.h"

namespace assay {
namespace {

using Json = nlohmann::json;

// A file is its header's length in eight little-endian bytes, the header in JSON, then the data.
constexpr Index kLengthBytes = 8;
constexpr Index kHeaderLimit = Index{16} << 20;
constexpr int kNestingLimit = 8;

// In the order of DataType.
constexpr std::array<std::string_view, kStoredTypes.size()> kTags = {
    "F32", "BF16", "F16", "F8_E4M3", "F8_E5M2", "F8_E4M3FNUZ", "F8_E5M2FNUZ", "I8", "U8", "I32"};

std::string_view tag_of(DataType type) { return kTags.at(static_cast<std::size_t>(type)); }
std::string shape_text(const Dims& shape) { return to_flow(Value::of_integers(shape)); }

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path) {
    std::error_code error;
    const auto size = static_cast<Index>(std::filesystem::file_size(path, error));
    if (error) fail("the data file cannot be read: " + error.message());
    stream_.open(path, std::ios::binary);
    if (!stream_) fail(fmt::format("the data file cannot be read: {}", std::strerror(errno)));
    const Json header = read_header(size);
    for (const auto& item : header.items()) {
      if (item.key() != "__metadata__") entries_[item.key()] = read_entry(item.key(), item.value());
    }
    for (const auto& [tensor, entry] : entries_) {
      if (entry.end <= size - data_start_) continue;
      fail(
          fmt::format("the file is truncated: '{}' ends at byte {} of the data, which has only "
                      "{}; write or copy it again",
                      tensor, entry.end, size - data_start_));
    }
  }

  bool has(std::string_view tensor) const { return entries_.contains(tensor); }

  void check(std::string_view tensor, const TensorSpec& spec) const {
    const std::string wanted = fmt::format("{} {}", tag_of(spec.type), shape_text(spec.file_shape));
    if (!has(tensor)) fail(fmt::format("there is no tensor '{}'; add it as {}", tensor, wanted));
    const Entry& entry = entries_.find(tensor)->second;

    // Frameworks store one number as a scalar or as a list of one, as they please.
    const bool both_single =
        product(spec.file_shape) == 1 && entry.shape == Dims(entry.shape.size(), 1);
    if (entry.tag != tag_of(spec.type) || (entry.shape != spec.file_shape && !both_single)) {
      fail(fmt::format("'{}' is {} {}, but the problem needs {}; change one to match the other",
                       tensor, entry.tag, shape_text(entry.shape), wanted));
    }
    const Index bytes = product(spec.file_shape) * size_of(spec.type);
    if (entry.end - entry.begin == bytes) return;
    fail(fmt::format("'{}' has {} bytes, but {} takes {}; write the file again", tensor,
                     entry.end - entry.begin, wanted, bytes));
  }

  StoredTensor read(std::string_view tensor, const TensorSpec& spec) {
    check(tensor, spec);
    const Entry& entry = entries_.find(tensor)->second;
    StoredTensor stored{std::string(tensor), spec.type, spec.file_shape,
                        std::vector<std::byte>(entry.end - entry.begin)};
    stream_.seekg(data_start_ + entry.begin);
    read_exactly(stored.bytes.data(), std::ssize(stored.bytes));
    return stored;
  }

 private:
  struct Entry {
    std::string tag;
    Dims shape;
    Index begin = 0, end = 0;
  };

  [[noreturn]] void fail(const std::string& message) const { throw InputError({path_}, message); }

  void read_exactly(void* target, Index bytes) {
    if (stream_.read(static_cast<char*>(target), bytes)) return;
    fail("the file is truncated; write or copy it again");
  }

  Json read_header(Index size) {
    std::uint64_t length = 0;
    read_exactly(&length, kLengthBytes);
    if (size > kLengthBytes && stream_.peek() != '{') {
      fail("this is not a safetensors file; write it with safetensors' save_file");
    }
    if (length > kHeaderLimit) {
      fail(fmt::format("the header claims {} bytes, over the limit of {} MiB; write the file again",
                       length, kHeaderLimit >> 20));
    }
    std::string text(length, ' ');
    read_exactly(text.data(), std::ssize(text));
    data_start_ = kLengthBytes + std::ssize(text);
    const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
      if (depth <= kNestingLimit) return true;
      fail(fmt::format("the header is past the nesting limit of {}", kNestingLimit));
    };
    Json header = Json::parse(text, shallow, false);
    if (!header.is_object()) fail("the header is not valid JSON; write the file again");
    return header;
  }

  Entry read_entry(const std::string& tensor, const Json& json) const {
    const auto damaged = [&](std::string_view key) {
      fail(fmt::format("the header has no valid {} for '{}'; write the file again", key, tensor));
    };
    const auto sizes = [&](const char* key) {
      if (!json.contains(key) || !json[key].is_array()) damaged(key);
      Dims numbers;
      for (const Json& item : json[key]) {
        if (!item.is_number_unsigned() || item.get<Index>() < 0) damaged(key);
        numbers.push_back(item.get<Index>());
      }
      return numbers;
    };
    if (!json.contains("dtype") || !json["dtype"].is_string()) damaged("dtype");
    const Dims offsets = sizes("data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1]) damaged("data_offsets");
    return {json["dtype"].get<std::string>(), sizes("shape"), offsets[0], offsets[1]};
  }

  std::string path_;
  std::ifstream stream_;
  Index data_start_ = 0;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace

StoredTensor read_tensor(const std::string& path, std::string_view name, const TensorSpec& spec) {
  return Reader(path).read(name, spec);
}

bool has_tensor(const std::string& path, std::string_view name) { return Reader(path).has(name); }

void check_data_file(const std::string& path, const Problem& problem) {
  const Reader reader(path);
  for (const TensorSpec& spec : signature(problem)) {
    if (spec.number) continue;
    if (spec.access == Access::read || reader.has(spec.name)) reader.check(spec.name, spec);
    if (spec.access == Access::read_write) reader.check(spec.name + "_in", spec);
  }
}

void write_data_file(const std::string& path, const std::vector<StoredTensor>& tensors,
                     std::string_view note) {
  Json header = Json::object();
  if (!note.empty()) header["__metadata__"]["note"] = note;
  std::vector<std::string_view> parts(2);
  std::size_t offset = 0;
  for (const StoredTensor& tensor : tensors) {
    Json& entry = header[tensor.name];
    entry["dtype"] = tag_of(tensor.type);
    entry["shape"] = tensor.shape;
    entry["data_offsets"] = {offset, offset + tensor.bytes.size()};
    offset += tensor.bytes.size();
    parts.emplace_back(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(round_up(std::ssize(text), kLengthBytes), ' ');
  const std::uint64_t length = text.size();
  parts[0] = {reinterpret_cast<const char*>(&length), sizeof length};
  parts[1] = text;
  replace_file(path, parts);
}

void scatter(const StoredTensor& tensor, const TensorSpec& spec, void* memory) {
  for_each_element(spec.view, [&](Index position, Index offset) {
    store_code(spec.type, memory, offset, load_code(spec.type, tensor.bytes.data(), position));
  });
}

StoredTensor gather(std::string_view name, const TensorSpec& spec, const void* memory) {
  StoredTensor tensor{std::string(name), spec.type, spec.file_shape,
                      std::vector<std::byte>(element_count(spec.view) * size_of(spec.type))};
  for_each_element(spec.view, [&](Index position, Index offset) {
    store_code(spec.type, tensor.bytes.data(), position, load_code(spec.type, memory, offset));
  });
  return tensor;
}

}  // namespace assay
