#include "optimized/cpu/x86/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace assay::optimized {

std::string kernel_name(Isa isa, const TileSpec& spec) {
  const auto& product = spec.product;
  return fmt::format("assay_{}_{}_{}x{}", name(isa), product ? product->recipe->name : "finish",
                     spec.rows, spec.columns);
}

std::string kernel_name(Isa isa, const CopySpec& spec) {
  return fmt::format("assay_{}_{}_{}_to_{}_{}", name(isa), spec.transposes() ? "transpose" : "copy",
                     name(spec.from),
                     spec.to == DataType::s32 && spec.to_bytes == 2 ? "s16" : name(spec.to),
                     spec.lanes);
}

std::string kernel_name(Isa isa, const DequantiseSpec& spec) {
  return fmt::format("assay_{}_dequantise_{}", name(isa), name(spec.from));
}

std::string kernel_name(Isa isa, const NibbleSpec& spec) {
  return fmt::format("assay_{}_nibbles_{}x{}", name(isa), spec.rows, spec.panel.columns);
}

bool wants_perf_map() {
  const char* const value = std::getenv("ASSAY_PERF_MAP");
  return value != nullptr && std::string_view(value) == "1";
}

void add_to_perf_map(const GeneratedCode& code) {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const std::string line = fmt::format("{:x} {:x} {}\n", address_of(code.instructions.data()),
                                       code.instructions.size(), code.name);
  // Anyone can make files in that folder, so a link there is not followed.
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool written = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line);
  const int error = errno;
  if (file >= 0) close(file);
  if (!written) throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

}  // namespace assay::optimized
