#include "harness/suites/files.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "harness/suites/input_error.h"
#include "reports/records/encoding.h"
#include "reports/records/output_file.h"

namespace assay {
namespace {

using namespace std::string_view_literals;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string read_bytes(const std::string& path, Index limit_bytes) {
  const auto unreadable = [&] {
    return InputError({path}, fmt::format("cannot be read: {}", std::strerror(errno)));
  };
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw unreadable();
  std::string bytes;
  char block[1 << 16];
  while (const std::size_t count = std::fread(block, 1, sizeof block, file.get())) {
    bytes.append(block, count);
    if (std::ssize(bytes) <= limit_bytes) continue;
    throw InputError({path}, fmt::format("the file is over the size limit of {} MiB; split it",
                                         limit_bytes >> 20));
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return bytes;
}

// A run reads its suites more than once, and a pipe gives its text only the first time.
std::string read_or_recall(const std::string& path, Index limit_bytes) {
  std::error_code absent;
  if (std::filesystem::is_regular_file(path, absent)) return read_bytes(path, limit_bytes);
  static std::mutex mutex;
  static std::map<std::string, std::string> piped;
  const std::scoped_lock lock(mutex);
  if (!piped.contains(path)) piped.emplace(path, read_bytes(path, limit_bytes));
  return piped.at(path);
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

}  // namespace

std::string read_text_file(const std::string& path, Index limit_bytes) {
  const std::string bytes = read_or_recall(path, limit_bytes);
  const char* wide = wide_encoding(bytes);
  std::optional<std::string> text = to_utf8(bytes, wide != nullptr ? wide : "UTF-8");
  if (!text && wide == nullptr) text = to_utf8(bytes, "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) {
    throw InputError({path}, "this is not text, or it is cut short; save it as UTF-8");
  }
  constexpr auto kByteOrderMark = "\xef\xbb\xbf"sv;
  std::string_view rest = *text;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  return with_plain_line_ends(rest);
}

void replace_file(const std::string& path, const std::vector<std::string_view>& parts) {
  try {
    OutputFile file(path, OutputFile::Use::whole, "cannot be written");
    for (const std::string_view part : parts) file.append(part);
    file.publish();
    file.close();
  } catch (const OutputError& error) {
    throw InputError({path}, error.what());
  }
}

}  // namespace assay
