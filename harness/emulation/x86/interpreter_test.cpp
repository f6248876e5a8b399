// What the interpreter adds to a processor: refusals, poison, and the calling convention.
#include "harness/emulation/x86/interpreter.h"

#include <gtest/gtest.h>

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <cmath>
#include <functional>
#include <thread>

#include "harness/emulation/x86/disassembler.h"
#include "harness/emulation/x86/error.h"

namespace assay::x86 {
namespace {

using namespace Xbyak::util;
using optimized::Isa;
using Code = Xbyak::CodeGenerator;
using Body = std::function<void(Code&)>;

// For the trials too, which draw from the encodings of every ISA.
class NewestLlvm : public testing::Environment {
  void SetUp() override {
    if (!decodes(Isa::avx10_2_amx_2)) GTEST_SKIP() << "the interpreter's tests need LLVM 20";
  }
};
const auto* const kNewestLlvm = testing::AddGlobalTestEnvironment(new NewestLlvm);

std::vector<std::byte> assemble(const Body& body) {
  std::vector<std::byte> bytes(4096);
  Code code(bytes.size(), bytes.data());
  body(code);
  code.ret();
  bytes.resize(code.getSize());
  return bytes;
}

// The error, or "".
std::string run(Isa isa, const Body& body, void* argument = nullptr) {
  const std::vector<std::byte> bytes = assemble(body);
  try {
    Interpreter()
        .adopt({isa, "probe", bytes})
        ->call({reinterpret_cast<Index>(argument), 2, 3, 4, 5});
    require_tiles_released();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

testing::AssertionResult says(const std::string& error, const std::string& part) {
  if (error.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in '" << error << "'";
}

TEST(Interpreter, PassesArgumentsLoopsAndReadsConstantsBesideTheCode) {
  std::int64_t result = 0;
  std::vector<std::byte> bytes(256);
  Code c(bytes.size(), bytes.data());
  Xbyak::Label again, constant;
  c.mov(rax, ptr[rip + constant]);
  c.L(again);
  c.imul(rax, rdx);
  c.add(rax, rcx);
  c.dec(rsi);
  c.jg(again);
  c.sub(rax, r8);
  c.mov(ptr[rdi], rax);
  c.ret();
  const std::size_t size = c.getSize();
  c.L(constant);
  c.dq(10);
  Interpreter()
      .adopt({Isa::avx2, "probe", std::span(bytes).first(size)})
      ->call({reinterpret_cast<Index>(&result), 2, 3, 4, 5});
  EXPECT_EQ(result, (10 * 3 + 4) * 3 + 4 - 5);
}

TEST(Interpreter, RefusesWhatTheKernelsIsaLacks) {
  const Body vex = [](Code& c) { c.vpdpbusd(ymm0, ymm1, ymm2, Xbyak::VexEncoding); };
  const Body evex = [](Code& c) { c.vpdpbusd(ymm0, ymm1, ymm2, Xbyak::EvexEncoding); };
  EXPECT_EQ(run(Isa::avx2_vnni, vex), "");
  EXPECT_EQ(run(Isa::avx512_core_vnni, evex), "");
  EXPECT_EQ(run(Isa::avx2_vnni, evex),
            "emulating avx2_vnni: `vpdpbusd ymm0, ymm1, ymm2`: invalid opcode: avx2_vnni does not "
            "have it, at 0x0 of kernel probe");
  EXPECT_TRUE(says(run(Isa::avx512_core_vnni, vex), "does not have it"));
  EXPECT_TRUE(says(run(Isa::avx2, [](Code& c) { c.vaddps(ymm16, ymm1, ymm2); }), "does not have"));
  EXPECT_TRUE(says(run(Isa::avx2, [](Code& c) { c.kmovw(k1, eax); }), "does not have"));
  EXPECT_TRUE(says(run(Isa::avx10_2, [](Code& c) { c.tilerelease(); }), "does not have"));
}

TEST(Interpreter, RefusesBadCodeWithTheCause) {
  const std::pair<Body, const char*> faults[] = {
      {[](Code& c) { c.cpuid(); }, "`cpuid`: the interpreter does not know this instruction"},
      {[](Code& c) { c.addps(xmm0, xmm1); }, "does not know this instruction"},
      {[](Code& c) { c.db(0x06); }, "invalid opcode"},
      {[](Code& c) { c.vaddps(zmm0, zmm1, zmm2 | T_rz_sae); }, "{rz-sae}"},
      {[](Code& c) { c.vpslld(ymm0, ymm1, xmm2); }, "this form"},
      {[](Code& c) { c.mov(eax, ptr[ebx]); }, "does not know"},
      {[](Code& c) { c.jmp(rax); }, "this form"},
      {[](Code& c) { c.dw(0x01eb), c.mov(eax, 1); }, "not an instruction of the kernel"},
      {[](Code& c) { c.dw(0x0074); }, "a flag that is undefined"},
      {[](Code& c) { c.imul(rsi, rdx), c.dw(0x0074); }, "a flag that is undefined"},
      {[](Code& c) { c.vmovaps(ymm0, ptr[rsp]); }, "not a multiple of 32"},
      {[](Code& c) { c.xor_(r13d, r13d); }, "r13 was not restored"},
      {[](Code& c) { c.push(rbx), c.push(rbp), c.pop(rbx), c.pop(rbp); }, "rbx was not restored"},
      {[](Code& c) { c.push(rbx); }, "rsp was not restored"},
      {[](Code& c) { c.mov(ptr[rsp], rsi); }, "return address"},
      {[](Code& c) { c.sub(rsp, 1 << 20); }, "stack overflows"}};
  for (const auto& [body, cause] : faults) EXPECT_TRUE(says(run(Isa::avx512_core, body), cause));
}

TEST(Interpreter, RegistersAndNewStackHoldPoison) {
  std::array<float, 32> seen{};
  const Body body = [](Code& c) {
    c.vmovups(ptr[rdi], zmm31);
    c.mov(rax, rsp);
    c.sub(rsp, 16 << 10);
    c.and_(rsp, -64);
    c.vmovaps(zmm0, ptr[rsp]);
    c.vmovups(ptr[rdi + 64], zmm0);
    c.vxorps(xmm0, xmm0, xmm0);
    c.vmovaps(ptr[rsp], zmm0);  // Which the next call must not see.
    c.mov(rsp, rax);
  };
  for (int call = 0; call < 2; ++call) {
    ASSERT_EQ(run(Isa::avx512_core, body, &seen), "");
    for (const float value : seen) EXPECT_TRUE(std::isnan(value));
  }
}

TEST(Interpreter, TilesFaultAsOnHardware) {
  // tmm0 is 2 by 8 bytes, tmm1 2 by 12 and tmm2 3 by 8, after one byte has been changed.
  const auto with_byte = [](int at, int value, bool releases = true) {
    std::array<std::uint8_t, 64> bytes{1};
    bytes[16] = 8, bytes[18] = 12, bytes[20] = 8, bytes[48] = 2, bytes[49] = 2, bytes[50] = 3;
    bytes[at] = value;
    const Body body = [releases](Code& c) {
      c.ldtilecfg(ptr[rdi]);
      c.tdpbssd(c.tmm0, c.tmm1, c.tmm2);
      if (releases) c.tilerelease();
    };
    return run(Isa::avx512_core_amx, body, &bytes);
  };
  EXPECT_EQ(with_byte(0, 1), "");
  EXPECT_TRUE(says(with_byte(0, 1, false), "without tilerelease"));
  EXPECT_TRUE(says(with_byte(0, 0), "tmm0 is not configured"));
  EXPECT_TRUE(says(with_byte(0, 2), "no palette 2"));
  EXPECT_TRUE(says(with_byte(1, 1), "start_row"));
  EXPECT_TRUE(says(with_byte(32, 4), "reserved byte 32"));
  EXPECT_TRUE(says(with_byte(48, 17), "tmm0 cannot have 17 rows"));
  EXPECT_TRUE(says(with_byte(51, 1), "tmm3 cannot have 1 rows of 0 bytes"));
  EXPECT_TRUE(says(with_byte(18, 13), "not a multiple of 4"));
  for (const auto& [at, value] : {std::pair(48, 3), {16, 12}, {50, 4}}) {
    EXPECT_TRUE(says(with_byte(at, value), "do not fit together"));
  }
}

TEST(Interpreter, APaletteOutlivesAKernelOnItsOwnThreadAndItsTilesDoNot) {
  std::array<std::uint8_t, 64> palette{1};
  palette[16] = 4, palette[48] = 1;
  const auto configure = assemble([](Code& c) { c.ldtilecfg(ptr[rdi]); });
  Interpreter()
      .adopt({Isa::avx512_core_amx, "probe", configure})
      ->call({reinterpret_cast<Index>(&palette)});
  const Body store = [](Code& c) { c.tilestored(ptr[rdi + rsi], c.tmm0), c.tilerelease(); };
  float stored = 0;
  std::thread([&] {
    EXPECT_TRUE(says(run(Isa::avx512_core_amx, store, &stored), "not configured"));
  }).join();
  EXPECT_EQ(run(Isa::avx512_core_amx, store, &stored), "");
  EXPECT_TRUE(std::isnan(stored));
}

TEST(Disassembler, ListsAddressesOperandsAndTargets) {
  const auto listing = disassemble(assemble([](Code& c) {
    Xbyak::Label again;
    c.nop(5);
    c.L(again);
    c.vfmadd231ps(zmm0 | k1, zmm1, ptr_b[rax + 8]);
    c.jne(again);
  }));
  ASSERT_EQ(listing.size(), 4);
  EXPECT_EQ(listing[1].address, 5);
  EXPECT_EQ(listing[1].encoding, Encoding::evex);
  EXPECT_EQ(listing[1].mnemonic, "vfmadd231ps");
  EXPECT_EQ(listing[1].operands,
            (std::vector<std::string>{"zmm0 {k1}", "zmm1", "dword ptr [rax + 8]{1to16}"}));
  EXPECT_EQ(listing[2].target, 5);
  EXPECT_EQ(to_string(listing[2]), "jne 0x5");
}

}  // namespace
}  // namespace assay::x86
