// Machine code as text, by LLVM, which shares no tables with the generator's assembler. The library
// is loaded at the first call, so that nobody else needs it. All functions but `decodes` throw
// Error where it is absent.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimized/cpu/machine/isa.h"

namespace assay::x86 {

enum class Encoding { legacy, vex, evex };

struct ListedInstruction {
  std::size_t address = 0;  // From the start of the code.
  std::size_t size = 0;
  Encoding encoding = Encoding::legacy;
  std::string mnemonic;               // "vfmadd231ps"
  std::vector<std::string> operands;  // In Intel's syntax: "zmm0 {k1}", "dword ptr [rax]{1to16}".
  std::optional<std::size_t> target;  // The address that a jump goes to.
};

void load_disassembler();

// "" where the system's LLVM knows the ISA's instructions, and otherwise the cure.
std::string why_not_decoded(optimized::Isa isa);
bool decodes(optimized::Isa isa);  // False without LLVM too.

// Empty where the bytes at that address are no instruction.
std::optional<ListedInstruction> disassemble_one(std::span<const std::byte> code,
                                                 std::size_t address);

// Also throws Error for bytes that are no instruction.
std::vector<ListedInstruction> disassemble(std::span<const std::byte> code);

// "jne 0x40"
std::string to_string(const ListedInstruction& instruction);

}  // namespace assay::x86
