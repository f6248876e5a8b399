#include "harness/suites/files.h"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "harness/suites/input_error.h"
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

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

}  // namespace

// Wide encodings show in a byte-order mark, or in the zero bytes of a first character in ASCII.
const char* wide_encoding(std::string_view bytes) {
  const auto zeros_at = [&](std::size_t at, std::size_t count) {
    return bytes.size() >= at + count && bytes.substr(at, count) == std::string(count, '\0');
  };
  if (zeros_at(0, 2)) return "UTF-32BE";
  if (zeros_at(2, 2)) return "UTF-32LE";
  if (bytes.starts_with("\xfe\xff") || zeros_at(0, 1)) return "UTF-16BE";
  if (bytes.starts_with("\xff\xfe") || zeros_at(1, 1)) return "UTF-16LE";
  return nullptr;
}

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  const iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

std::string read_text_file(const std::string& path, Index limit_bytes) {
  const std::string bytes = read_bytes(path, limit_bytes);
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
