#include "reports/records/digest.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <functional>

namespace assay {

void Digest::add_bytes(std::string_view bytes) {
  for (const char byte : bytes)
    state_ = (state_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
}

void Digest::add(std::string_view text) {
  add_bytes(std::to_string(text.size()) + ':');
  add_bytes(text);
}

void Digest::add_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    // A library may be a gigabyte, and this hash is the quicker one.
    const std::string_view block(buffer.data(), file.gcount());
    add(std::to_string(std::hash<std::string_view>()(block)));
  }
}

std::string Digest::text() const { return fmt::format("{:016x}", state_); }

std::string digest_of_file(const std::string& path) {
  Digest digest;
  digest.add_file(path);
  return digest.text();
}

bool is_system_library(const std::string& path) {
  std::error_code absent;
  const std::string real = std::filesystem::weakly_canonical(path, absent);
  return real.starts_with("/lib") || real.starts_with("/usr/lib");
}

}  // namespace assay
