#include "harness/suites/data_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <deque>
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
constexpr int kHeaderNestingLimit = 8;

// A file gives each 4-bit value an element of its own, unless it has this tag.
constexpr std::string_view kPackedF4 = "F4";

DataType type_in_file(DataType type) {
  if (bits_of(type) >= 8) return type;
  return is_float(type) ? DataType::f32 : lowest(type) < 0 ? DataType::s8 : DataType::u8;
}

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
    const std::string wanted =
        fmt::format("{} {}", file_tag(spec.type), shape_text(spec.file_shape));
    if (!has(tensor)) fail(fmt::format("there is no tensor '{}'; add it as {}", tensor, wanted));
    const Entry& entry = entries_.find(tensor)->second;

    // Frameworks store one number as a scalar or as a list of one, as they please.
    const bool both_single =
        product(spec.file_shape) == 1 && entry.shape == Dims(entry.shape.size(), 1);
    // They also leave out a batch axis of 1.
    Dims batched = entry.shape;
    batched.insert(batched.begin(), 1);
    const bool is_unbatched = entry.shape.size() == 2 && batched == spec.file_shape;
    const bool is_packed = spec.type == DataType::f4_e2m1 && entry.tag == kPackedF4;
    if ((entry.tag != file_tag(spec.type) && !is_packed) ||
        (entry.shape != spec.file_shape && !both_single && !is_unbatched)) {
      fail(fmt::format("'{}' is {} {}, but the problem needs {}; change one to match the other",
                       tensor, entry.tag, shape_text(entry.shape), wanted));
    }
    const Index bytes =
        bytes_of(is_packed ? spec.type : type_in_file(spec.type), product(spec.file_shape));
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
    if (bits_of(spec.type) == 4 && entry.tag != kPackedF4) pack(stored);
    return stored;
  }

 private:
  struct Entry {
    std::string tag;
    Dims shape;
    Index begin = 0, end = 0;
  };

  [[noreturn]] void fail(const std::string& message) const { throw InputError({path_}, message); }

  void pack(StoredTensor& tensor) const {
    const Index count = product(tensor.shape);
    std::vector<std::byte> packed(bytes_of(tensor.type, count));
    for (Index i = 0; i < count; ++i) {
      const double value = load(type_in_file(tensor.type), tensor.bytes.data(), i);
      if (round_to(tensor.type, value) != value) {
        fail(
            fmt::format("element {} of '{}' is {}, which is not a value of {}; store one value "
                        "to an element, rounded to that type",
                        i, tensor.name, value, name(tensor.type)));
      }
      store(tensor.type, packed.data(), i, value);
    }
    tensor.bytes = std::move(packed);
  }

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
      if (depth <= kHeaderNestingLimit) return true;
      fail(fmt::format("the header is past the nesting limit of {}", kHeaderNestingLimit));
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

StoredTensor unpacked(const StoredTensor& tensor) {
  const Index count = product(tensor.shape);
  StoredTensor wide{tensor.name, type_in_file(tensor.type), tensor.shape};
  wide.bytes.resize(bytes_of(wide.type, count));
  for (Index i = 0; i < count; ++i) {
    store(wide.type, wide.bytes.data(), i, load(tensor.type, tensor.bytes.data(), i));
  }
  return wide;
}

}  // namespace

StoredTensor read_tensor(const std::string& path, std::string_view name, const TensorSpec& spec) {
  return Reader(path).read(name, spec);
}

bool has_tensor(const std::string& path, std::string_view name) { return Reader(path).has(name); }

void check_data_file(const std::string& path, const Problem& problem) {
  Reader reader(path);
  for (const TensorSpec& spec : signature(problem)) {
    if (spec.number || spec.kind == TensorKind::row_offsets) continue;
    if (bits_of(spec.type) == 4) reader.read(spec.name, spec);  // Not every value fits.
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
  std::deque<StoredTensor> widened;
  for (const StoredTensor& given : tensors) {
    const StoredTensor& tensor =
        bits_of(given.type) == 4 ? widened.emplace_back(unpacked(given)) : given;
    Json& entry = header[tensor.name];
    entry["dtype"] = file_tag(tensor.type);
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
                      std::vector<std::byte>(bytes_of(spec.type, element_count(spec.view)))};
  for_each_element(spec.view, [&](Index position, Index offset) {
    store_code(spec.type, tensor.bytes.data(), position, load_code(spec.type, memory, offset));
  });
  return tensor;
}

}  // namespace assay
