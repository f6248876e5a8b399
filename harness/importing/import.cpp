#include "harness/importing/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/importing/onednn/descriptor.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

std::vector<LineFormat> line_formats(Format format) {
  switch (format) {
    case Format::automatic:
      return {onednn_verbose_lines(), miopen_lines(), rocblas_command_lines(),
              rocblas_log_lines(),    ck_lines(),     cutlass_lines(),
              benchdnn_lines()};
    case Format::onednn_verbose:
      return {onednn_verbose_lines()};
    case Format::miopen:
      return {miopen_lines()};
    case Format::rocblas:
      return {rocblas_command_lines(), rocblas_log_lines()};
    case Format::ck:
      return {ck_lines()};
    case Format::cutlass:
      return {cutlass_lines()};
    default:
      return {benchdnn_lines()};
  }
}

std::optional<Op> driver_of(Format format) {
  if (format == Format::benchdnn_conv) return Op::conv;
  if (format == Format::benchdnn_deconv) return Op::deconv;
  if (format == Format::benchdnn_ip) return Op::ip;
  if (format == Format::benchdnn_matmul) return Op::gemm;
  return std::nullopt;
}

// What the start of a text shows, comments aside.
struct Signs {
  bool has_calls = false, has_tests = false;
  std::string first_word;
};

Signs signs_of(std::string_view head, const std::vector<LineFormat>& formats) {
  Signs signs;
  while (!head.empty()) {
    std::string line(head.substr(0, head.find_first_of("\r\n")));
    head.remove_prefix(std::min(line.size() + 1, head.size()));
    normalise(line);
    const std::string_view text = without_indent(line);
    if (text.empty() || is_comment(text)) continue;
    if (signs.first_word.empty()) signs.first_word = text.substr(0, text.find_first_of(" \t"));
    const bool is_block_entry =
        text.starts_with("rocblas_function:") || text.starts_with("- rocblas_function:") ||
        text.starts_with("function: matmul") || text.starts_with("- function: matmul");
    signs.has_tests |= line.starts_with("Tests:") && without_indent(text.substr(6)).empty();
    signs.has_tests |= is_block_entry;
    const std::string_view code = text.substr(0, std::min(text.find(" #"), text.find("\t#")));
    for (const LineFormat& format : formats) signs.has_calls = signs.has_calls || format.find(code);
  }
  return signs;
}

bool is_onnx(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error) || lower_case(path).ends_with(".onnx");
}

}  // namespace

const std::vector<std::string_view>& format_names() {
  static const std::vector<std::string_view> names = {
      "auto",           "benchdnn-conv", "benchdnn-deconv", "benchdnn-ip", "benchdnn-matmul",
      "onednn-verbose", "miopen",        "rocblas",         "ck",          "onnx",
      "cutlass"};
  return names;
}

void import_text(LineReader& lines, Format format, Collection& collection) {
  const std::vector<LineFormat> formats = line_formats(format);
  const Signs signs = signs_of(lines.head(), formats);
  const std::string& word = signs.first_word;
  const bool is_option = word.starts_with("--") && word.size() > 2 && word[2] != '-';
  const bool may_be_batch = driver_of(format) || (format == Format::automatic &&
                                                  (is_option || resembles_descriptor(word)));
  if (may_be_batch && !signs.has_calls)
    return read_benchdnn_batch(lines, driver_of(format), collection);
  if (signs.has_tests && (format == Format::automatic || format == Format::rocblas)) {
    return read_rocblas_document(lines, collection);
  }
  read_log(lines, formats, collection);
}

std::vector<std::string> import_files(const std::vector<std::string>& paths, Format format,
                                      const ModelOptions& options, Collection& collection) {
  std::vector<std::string> symbols, empty;
  for (const std::string& path : paths) {
    const Index before = collection.calls();
    if (format == Format::onnx || (format == Format::automatic && is_onnx(path))) {
      for (const std::string& symbol : read_onnx(path, options, collection))
        symbols.push_back(symbol);
    } else {
      LineReader lines(path);
      import_text(lines, format, collection);
    }
    if (collection.calls() == before) empty.push_back(path);
  }
  for (const auto& size : options.sizes) {
    if (std::find(symbols.begin(), symbols.end(), size.first) != symbols.end()) continue;
    const std::vector<std::string_view> known(symbols.begin(), symbols.end());
    throw InputError({"--dim"},
                     fmt::format("no model has a symbolic size {}{}", excerpt(size.first),
                                 known.empty() ? "" : "; there is " + joined(known)));
  }
  return empty;
}

}  // namespace assay::importing
