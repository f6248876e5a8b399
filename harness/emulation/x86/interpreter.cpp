#include "harness/emulation/x86/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "harness/emulation/x86/decoder.h"
#include "harness/emulation/x86/error.h"

namespace assay::x86 {
namespace {

using optimized::GeneratedCode;

constexpr int kStackWords = (48 << 10) / sizeof(std::uint64_t);
constexpr int kArgumentRegisters[] = {7, 6, 2, 1, 8};
constexpr std::pair<int, const char*> kCalleeSaved[] = {{3, "rbx"},  {5, "rbp"},  {12, "r12"},
                                                        {13, "r13"}, {14, "r14"}, {15, "r15"}};

// Each register has its own, so that restoring two in the wrong order shows.
constexpr std::uint64_t poison_of(int number) { return kPoison - number; }
constexpr std::uint64_t kReturnAddress = poison_of(kNoRegister);

void poison(Cpu& cpu) {
  for (int i = 0; i < kNoRegister; ++i) cpu.general[i] = poison_of(i);
  cpu.general[kNoRegister] = 0;
  cpu.masks.fill(0x5a5a5a5a5a5a5a5a);
  for (Vector& vector : cpu.vectors) {
    for (int i = 0; i < kLanes<std::uint64_t>; ++i) vector.set(i, kPoison);
  }
}

void check_return(const Cpu& cpu, const std::uint64_t* return_slot) {
  if (cpu.general[kStackPointer] != reinterpret_cast<std::uint64_t>(return_slot)) {
    throw Error("rsp was not restored");
  }
  if (*return_slot != kReturnAddress) throw Error("the return address was overwritten");
  for (const auto& [number, name] : kCalleeSaved) {
    if (cpu.general[number] != poison_of(number)) {
      throw Error(fmt::format("{} was not restored", name));
    }
  }
}

using Palette = std::array<std::pair<int, int>, std::tuple_size_v<decltype(Cpu::tiles)>>;

// Taken while a kernel runs, so that a fault leaves none behind.
thread_local std::optional<Palette> thread_palette;

void take_palette(Cpu& cpu) {
  const std::optional<Palette> palette = std::exchange(thread_palette, std::nullopt);
  if (!palette) return;
  cpu.tiles_configured = true;
  for (std::size_t i = 0; i < cpu.tiles.size(); ++i) {
    const auto [rows, bytes] = (*palette)[i];
    cpu.tiles[i] = {rows, bytes, {}};
    for (int row = 0; row < rows; ++row)
      std::copy_n(cpu.vectors[0].bytes.begin(), bytes, cpu.tiles[i].rows[row].bytes.begin());
  }
}

void keep_palette(const Cpu& cpu) {
  if (!cpu.tiles_configured) return;
  Palette& palette = thread_palette.emplace();
  for (std::size_t i = 0; i < cpu.tiles.size(); ++i)
    palette[i] = {cpu.tiles[i].row_count, cpu.tiles[i].row_bytes};
}

void run_off_the_end(Cpu& /*cpu*/, const Instruction& /*instruction*/) {
  throw Error("the kernel runs past its last instruction");
}

class Kernel : public optimized::InterpretedKernel {
 public:
  Kernel(GeneratedCode code, DecodeCache& cache, Watcher watcher)
      : code_(std::move(code)), watcher_(std::move(watcher)) {
    const auto start = reinterpret_cast<std::intptr_t>(code_.instructions.data());
    program_.reserve(code_.instructions.size() / 4);
    std::size_t address = 0;
    try {
      for (; address < code_.instructions.size(); address += program_.back().size) {
        Instruction& instruction = program_.emplace_back(cache.decode(code_.instructions, address));
        if (instruction.needs && !has(code_.isa, *instruction.needs)) {
          throw Error(fmt::format("invalid opcode: {} does not have it", name(code_.isa)));
        }
        if (instruction.relative) instruction.displacement += start + address + instruction.size;
        addresses_.push_back(address);
      }
    } catch (const Error& error) {
      fail(address, error.what());
    }
    link_jumps();
    program_.push_back({.run = run_off_the_end});
    addresses_.push_back(address);
  }

  void call(const std::array<Index, 5>& arguments) const override {
    // A caller leaves rsp 8 past a multiple of 16, and promises no more.
    alignas(kVectorBytes) std::array<std::uint64_t, kStackWords> stack;
    std::uint64_t* const return_slot = &stack[kStackWords - 3];
    std::fill(return_slot - kRedZoneBytes / sizeof(std::uint64_t), stack.end(), kPoison);
    *return_slot = kReturnAddress;

    Cpu cpu;
    poison(cpu);
    take_palette(cpu);  // Its tiles get the vectors' poison.
    for (int i = 0; i < std::ssize(arguments); ++i) {
      cpu.general[kArgumentRegisters[i]] = arguments[i];
    }
    cpu.general[kStackPointer] = reinterpret_cast<std::uint64_t>(return_slot);
    cpu.lowest_stack = reinterpret_cast<std::uint64_t>(stack.data()) + kRedZoneBytes;

    const Instruction* current = program_.data();
    try {
      for (cpu.next = current; cpu.next != nullptr;) {
        current = cpu.next++;
        if (watcher_) watcher_(cpu, *current);
        current->run(cpu, *current);
      }
      check_return(cpu, return_slot);
      keep_palette(cpu);
    } catch (const Error& error) {
      fail(addresses_[current - program_.data()], error.what());
    }
  }

 private:
  void link_jumps() {
    for (std::size_t i = 0; i < program_.size(); ++i) {
      Instruction& jump = program_[i];
      if (!jump.jumps) continue;
      const std::size_t target = addresses_[i] + jump.size + jump.immediate;
      const auto found = std::lower_bound(addresses_.begin(), addresses_.end(), target);
      if (found == addresses_.end() || *found != target) {
        fail(addresses_[i], "the target is not an instruction of the kernel");
      }
      jump.immediate = found - (addresses_.begin() + static_cast<std::ptrdiff_t>(i) + 1);
    }
  }

  [[noreturn]] void fail(std::size_t address, const char* cause) const {
    const auto listed = disassemble_one(code_.instructions, address);
    throw Error(fmt::format("emulating {}: {}{}, at {:#x} of kernel {}", name(code_.isa),
                            listed ? fmt::format("`{}`: ", to_string(*listed)) : "", cause, address,
                            code_.name));
  }

  GeneratedCode code_;
  Watcher watcher_;
  std::vector<Instruction> program_;
  std::vector<std::size_t> addresses_;  // Of each, from the start of the code.
};

}  // namespace

Interpreter::Interpreter(Watcher watcher)
    : cache_(std::make_unique<DecodeCache>()), watcher_(std::move(watcher)) {
  load_disassembler();
}

Interpreter::~Interpreter() = default;

std::unique_ptr<optimized::InterpretedKernel> Interpreter::adopt(const GeneratedCode& code) {
  return std::make_unique<Kernel>(code, *cache_, watcher_);
}

void require_tiles_released() {
  if (std::exchange(thread_palette, std::nullopt)) throw Error("the plan ends without tilerelease");
}

}  // namespace assay::x86
