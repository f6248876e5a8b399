// Values as bytes, between two processes of the same build. A struct takes part by having a
// function `members` that ties its fields.
#pragma once

#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace assay::wire {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <class T>
concept Sequence = requires(T value) {
  value.resize(value.size());
};

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};

// The one description of the format, for both directions: `stream.copy` moves raw bytes.
template <class Stream, class T>
void transfer(Stream& stream, T& value) {
  if constexpr (Plain<T>) {
    stream.copy(&value, sizeof value);
  } else if constexpr (Sequence<T>) {
    std::size_t size = value.size();
    transfer(stream, size);
    stream.require(size);
    value.resize(size);
    if constexpr (Plain<typename T::value_type>) {
      if (size > 0) stream.copy(value.data(), size * sizeof value[0]);
    } else {
      for (auto& item : value) transfer(stream, item);
    }
  } else if constexpr (Optional<T>) {
    bool present = value.has_value();
    transfer(stream, present);
    if (present) transfer(stream, value ? *value : value.emplace());
  } else {
    std::apply([&stream](auto&... member) { (transfer(stream, member), ...); }, members(value));
  }
}

struct Writer {
  std::string bytes;

  void require(std::size_t /*size*/) const {}
  void copy(const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
  }
};

struct Reader {
  std::string_view bytes;

  void require(std::size_t size) const {
    if (size > bytes.size()) throw std::length_error("a message was cut short");
  }
  void copy(void* data, std::size_t size) {
    require(size);
    std::memcpy(data, bytes.data(), size);
    bytes.remove_prefix(size);
  }
};

template <class T>
std::string encode(T value) {
  Writer writer;
  transfer(writer, value);
  return std::move(writer.bytes);
}

// Throws std::length_error for bytes that are too few.
template <class T>
T decode(std::string_view bytes) {
  Reader reader{bytes};
  T value{};
  transfer(reader, value);
  return value;
}

}  // namespace assay::wire
