#include "harness/running/workers/backtrace.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "harness/running/replay.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using Lines = std::vector<std::string>;

std::string name_at(const RawBacktrace& backtrace, std::size_t place) {
  const auto& names = backtrace.names;
  if (place >= names.size()) return "";
  return {names.data() + place, strnlen(names.data() + place, names.size() - place)};
}

// Each name is kept once, and one that does not fit becomes the empty one.
std::uint16_t keep_name(RawBacktrace& backtrace, const char* text) {
  const std::string_view name = text != nullptr ? text : "";
  auto& names = backtrace.names;
  std::size_t place = 1;
  while (names[place] != '\0' && name != &names[place]) place += std::strlen(&names[place]) + 1;
  if (name.empty() || place + name.size() + 2 > names.size()) return 0;
  name.copy(&names[place], name.size());
  return static_cast<std::uint16_t>(place);
}

struct Walk {
  RawBacktrace& backtrace;
  const void* harness = nullptr;  // Where the file that holds this code is loaded.
  bool past_handler = false, in_backend = false;
};

// Each frame is noted as it is found, since a damaged stack can end the process at the next.
_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* opaque) {
  Walk& walk = *static_cast<Walk*>(opaque);
  RawBacktrace& backtrace = walk.backtrace;
  int interrupted = 0;  // Otherwise the address is that of the instruction after a call.
  std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  walk.past_handler = walk.past_handler || interrupted != 0;
  if (!walk.past_handler) return _URC_NO_REASON;
  if (interrupted == 0 && address-- == 0) return _URC_END_OF_STACK;

  Dl_info place{};
  void* found = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  dladdr1(reinterpret_cast<void*>(address), &place, &found, RTLD_DL_LINKMAP);
  const bool in_harness = place.dli_fbase == walk.harness;
  if (in_harness && walk.in_backend) return _URC_END_OF_STACK;
  walk.in_backend =
      walk.in_backend ||
      (!in_harness && (found == nullptr || !std::strstr(place.dli_fname, "/libc.so")));

  RawBacktrace::Frame& frame = backtrace.frames[backtrace.count];
  frame.file = keep_name(backtrace, place.dli_fname);
  frame.symbol = keep_name(backtrace, place.dli_sname);  // Only an exported one has it.
  frame.address = found != nullptr ? address - static_cast<link_map*>(found)->l_addr : 0;
  return ++backtrace.count < std::ssize(backtrace.frames) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Without one, addr2line names the nearest exported function, which is seldom the right one.
bool has_symbol_table(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  file.seekg(static_cast<std::streamoff>(header.e_shoff));
  ElfW(Shdr) section{};
  for (int at = 0; at < header.e_shnum && section.sh_type != SHT_SYMTAB; ++at) {
    file.read(reinterpret_cast<char*>(&section), sizeof section);
  }
  return section.sh_type == SHT_SYMTAB;
}

// A function and its place, then the same for each function that it was inlined into.
Lines ask_addr2line(const std::string& file, std::uintptr_t address) {
  const std::string command =
      shell_command({"addr2line", "--functions", "--demangle", "--inlines", "--basenames", "-e",
                     file, fmt::format("{:x}", address)});
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(
      popen((command + " 2> /dev/null").c_str(), "re"), pclose);
  std::string text(1 << 16, '\0');
  text.resize(pipe ? std::fread(text.data(), 1, text.size(), pipe.get()) : 0);
  for (const std::string_view noise : {"(anonymous namespace)::", " [clone .cold]"}) {
    while (text.find(noise) != std::string::npos) text.erase(text.find(noise), noise.size());
  }
  return split(text, '\n');
}

Lines name_frame(const RawBacktrace& backtrace, const RawBacktrace::Frame& frame) {
  const std::string file = name_at(backtrace, frame.file);
  if (file.empty()) return {"code that is in no file, such as a generated kernel"};
  const std::string library = std::filesystem::path(file).filename();
  const Lines answer = ask_addr2line(file, frame.address);
  Lines lines;
  for (std::size_t at = 0; at + 1 < answer.size(); at += 2) {
    const std::string place = answer[at + 1].substr(0, answer[at + 1].find(" (discriminator"));
    if (place.starts_with("??") || place.ends_with(":?")) break;
    lines.push_back(fmt::format("{} at {} ({})", answer[at], place, library));
  }
  if (!lines.empty()) return lines;
  const bool is_named = answer.size() > 1 && answer[0] != "??" && has_symbol_table(file);
  const std::string function = is_named ? answer[0] : name_at(backtrace, frame.symbol);
  return {fmt::format("{} ({}+{:#x})", function.empty() ? "an unnamed function" : function, library,
                      frame.address)};
}

}  // namespace

void capture_backtrace(RawBacktrace& backtrace) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&note_frame), &own);
  backtrace.count = 0;
  Walk walk{.backtrace = backtrace, .harness = own.dli_fbase};
  _Unwind_Backtrace(note_frame, &walk);
}

std::vector<std::string> symbolise(const RawBacktrace& backtrace) {
  // Shrinking a crash meets the same few frames hundreds of times.
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::uintptr_t>, Lines> known;
  const std::lock_guard lock(mutex);
  Lines lines;
  for (int at = 0; at < std::min<int>(backtrace.count, std::ssize(backtrace.frames)); ++at) {
    const RawBacktrace::Frame& frame = backtrace.frames[at];
    Lines& named = known[{name_at(backtrace, frame.file), frame.address}];
    if (named.empty()) named = name_frame(backtrace, frame);
    lines.insert(lines.end(), named.begin(), named.end());
  }
  return lines;
}

std::string summarise_backtrace(const std::vector<std::string>& frames) {
  constexpr int kMostFrames = 3;
  constexpr std::size_t kLongestFrame = 160;  // A template's name can run to pages.
  std::string text;
  int count = 0;
  for (const std::string& frame : frames) {
    // How `abort` raises its signal, and how the wrapper calls a plan, are of no interest.
    const auto has = [&frame](const char* part) { return frame.find(part) != std::string::npos; };
    if (has(" (libc.so") || has("assay::plugin::detail::") || ++count > kMostFrames) continue;
    const std::size_t half = kLongestFrame / 2;
    text += text.empty() ? "in " : ", called from ";
    text += frame.size() <= kLongestFrame
                ? frame
                : frame.substr(0, half) + "..." + frame.substr(frame.size() - half);
  }
  return text;
}

}  // namespace assay
