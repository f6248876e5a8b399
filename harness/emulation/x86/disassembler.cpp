#include "harness/emulation/x86/disassembler.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "harness/emulation/x86/error.h"

namespace assay::x86 {
namespace {

constexpr const char* kLibraryVariable = "ASSAY_LLVM";

// The newest that the system has. The library's name changed with version 18.
void* open_library() {
  constexpr int kNewest = 30, kOldest = 14;
  const char* given = std::getenv(kLibraryVariable);
  if (given != nullptr && *given != '\0') return dlopen(given, RTLD_LAZY);
  for (int version = kNewest; version >= kOldest; --version) {
    for (const std::string& name :
         {fmt::format("libLLVM.so.{}.1", version), fmt::format("libLLVM-{}.so.1", version),
          fmt::format("libLLVM-{}.so", version)}) {
      if (void* library = dlopen(name.c_str(), RTLD_LAZY)) return library;
    }
  }
  return nullptr;
}

// An instruction of each feature that came after LLVM 14, and the version that brought it.
struct Newcomer {
  optimized::Feature feature;
  std::string_view bytes, mnemonic;
  int version;
};

constexpr Newcomer kNewcomers[] = {
    {optimized::Feature::amx_fp8, "\xc4\xe5\x68\xfd\xc1", "tdpbf8ps", 20},
    {optimized::Feature::avx10_2, "\x62\xf2\x7c\x48\x52\xc0", "vdpphps", 20},
    {optimized::Feature::amx_fp16, "\xc4\xe2\x6b\x5c\xc1", "tdpfp16ps", 16},
    {optimized::Feature::avx_vnni_int8, "\xc4\xe2\x7f\x50\xc0", "vpdpbssd", 16}};

// The part of llvm-c/Disassembler.h that is used, declared here so that a build needs no LLVM.
class Llvm {
 public:
  Llvm() {
    library_ = open_library();
    if (library_ == nullptr) fail();
    for (const char* part : {"LLVMInitializeX86TargetInfo", "LLVMInitializeX86TargetMC",
                             "LLVMInitializeX86Disassembler"}) {
      find<void()>(part)();
    }
    context_ = find<void*(const char*, void*, int, void*, void*)>("LLVMCreateDisasm")(
        "x86_64-unknown-linux-gnu", nullptr, 0, nullptr, nullptr);
    constexpr std::uint64_t kIntelSyntax = 4;
    if (context_ == nullptr ||
        find<int(void*, std::uint64_t)>("LLVMSetDisasmOptions")(context_, kIntelSyntax) == 0) {
      throw Error("this LLVM has no x86 disassembler");
    }
    decode_ = find<Decode>("LLVMDisasmInstruction");
  }

  // Returns the instruction's size, or 0.
  std::size_t decode(std::span<const std::byte> bytes, std::span<char> text) {
    const std::lock_guard lock(mutex_);
    return decode_(context_, bytes.data(), bytes.size(), 0, text.data(), text.size());
  }

 private:
  using Decode = std::size_t(void*, const void*, std::uint64_t, std::uint64_t, char*, std::size_t);

  [[noreturn]] static void fail() {
    throw Error(
        fmt::format("emulating or disassembling x86 code needs LLVM 14 or later; install it "
                    "(Debian: libllvm22), or set {} to the path of its shared library ({})",
                    kLibraryVariable, dlerror()));
  }

  template <class Function>
  Function* find(const char* name) {
    void* address = dlsym(library_, name);
    if (address == nullptr) fail();
    return reinterpret_cast<Function*>(address);
  }

  void *library_ = nullptr, *context_ = nullptr;
  Decode* decode_ = nullptr;
  std::mutex mutex_;
};

Llvm& llvm() {
  static Llvm loaded;
  return loaded;
}

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::size_t end = text.find(separator);
  const std::string_view part = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + separator.size());
  return part;
}

Encoding encoding_of(std::byte first) {
  if (first == std::byte{0x62}) return Encoding::evex;
  return first == std::byte{0xc4} || first == std::byte{0xc5} ? Encoding::vex : Encoding::legacy;
}

// LLVM prints a jump's distance from the next instruction.
std::optional<std::size_t> target_of(const ListedInstruction& listed) {
  if (!listed.mnemonic.starts_with('j') || listed.operands.size() != 1) return std::nullopt;
  const std::string& text = listed.operands.front();
  std::int64_t distance = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), distance).ec != std::errc()) {
    return std::nullopt;
  }
  return listed.address + listed.size + distance;
}

}  // namespace

void load_disassembler() { llvm(); }

std::string why_not_decoded(optimized::Isa isa) {
  load_disassembler();
  for (const Newcomer& newcomer : kNewcomers) {
    if (!has(isa, newcomer.feature)) continue;
    const auto listed = disassemble_one(std::as_bytes(std::span(newcomer.bytes)), 0);
    if (listed && listed->mnemonic == newcomer.mnemonic) continue;
    return fmt::format("this LLVM is too old to decode {}; install LLVM {} or later", name(isa),
                       newcomer.version);
  }
  return "";
}

bool decodes(optimized::Isa isa) {
  try {
    return why_not_decoded(isa).empty();
  } catch (const Error&) {
    return false;
  }
}

std::optional<ListedInstruction> disassemble_one(std::span<const std::byte> code,
                                                 std::size_t address) {
  std::array<char, 256> buffer;
  const std::size_t size = llvm().decode(code.subspan(address), buffer);
  if (size == 0) return std::nullopt;

  ListedInstruction listed{address, size, encoding_of(code[address])};
  std::string_view text = buffer.data();
  while (!text.empty() && (listed.mnemonic.empty() || listed.mnemonic.starts_with('{'))) {
    listed.mnemonic = take_until(text, "\t");  // Skips "{vex}".
  }
  while (!text.empty()) listed.operands.emplace_back(take_until(text, ", "));
  listed.target = target_of(listed);
  return listed;
}

std::vector<ListedInstruction> disassemble(std::span<const std::byte> code) {
  std::vector<ListedInstruction> listing;
  for (std::size_t address = 0; address < code.size(); address += listing.back().size) {
    std::optional<ListedInstruction> listed = disassemble_one(code, address);
    if (!listed) throw Error(fmt::format("the bytes at {:#x} are no instruction", address));
    listing.push_back(std::move(*listed));
  }
  return listing;
}

std::string to_string(const ListedInstruction& instruction) {
  std::string text = instruction.mnemonic;
  if (instruction.target) return fmt::format("{} {:#x}", text, *instruction.target);
  const char* separator = " ";
  for (const std::string& operand : instruction.operands) {
    text.append(separator).append(operand);
    separator = ", ";
  }
  return text;
}

}  // namespace assay::x86
