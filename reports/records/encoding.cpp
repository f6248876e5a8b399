#include "reports/records/encoding.h"

#include <iconv.h>

namespace assay {

// Wide encodings show in a byte-order mark, or in the zero bytes of a first character in ASCII.
const char* wide_encoding(std::string_view bytes) {
  const auto zeros_at = [&](std::size_t at, std::size_t count) {
    return bytes.size() >= at + count && bytes.substr(at, count) == std::string(count, '\0');
  };
  if (zeros_at(0, 4)) return nullptr;  // A log that was emptied while its writer went on.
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

}  // namespace assay
