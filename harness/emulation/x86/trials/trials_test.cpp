// Our interpreter passing our generator's code proves little by itself. So every form of
// instruction is compared with others' work, and the generator may emit only forms that were.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <climits>
#include <cstdlib>
#include <random>

#include "harness/emulation/x86/interpreter.h"
#include "harness/emulation/x86/numerics.h"
#include "harness/emulation/x86/trials/comparison.h"
#include "harness/emulation/x86/trials/known_answers.h"
#include "harness/generating/generators.h"
#include "optimized/cpu/planner.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay::x86 {
namespace {

using optimized::Isa;

// The forms that no trial confirms, and why.
const std::map<std::string, std::string> kExceptions = {
    {"ret", "it would leave the frame; every kernel that is compared with the host ends in it"},
    {"evex vmovd xmm, xmm",
     "AVX10.2's, which Bochs 3.0 gets wrong; its row is confirmed elsewhere"}};

std::string setting(const char* variable, const char* usual) {
  const char* given = std::getenv(variable);
  return given != nullptr ? given : usual;
}

const std::vector<Sample>& samples() {
  static const auto all = draw_samples(std::max(8, std::stoi(setting("ASSAY_TRIALS", "8"))), 1);
  return all;
}

bool has_bochs() { return std::system("command -v bochs > /dev/null") == 0; }

// Debian 13 and later have version 3 under the same name.
Bochs system_bochs(const std::string& model) {
  static const bool is_third = std::system("bochs --help 2>&1 | grep -q 'Emulator 3'") == 0;
  return {is_third ? 3 : 2, "bochs", "model=" + model};
}

const Comparison& with_host() {
  static const Comparison comparison = compare_with_host(samples());
  return comparison;
}

const Comparison& with_bochs() {
  static const Comparison comparison =
      compare_with_bochs(samples(), system_bochs("tigerlake"), Isa::avx512_core_vnni, INT_MAX);
  return comparison;
}

const AnswerSheet& with_manual() {
  static const AnswerSheet sheet = check_known_answers(samples());
  return sheet;
}

// The best of the checks that need no Bochs 3.
std::string check_of(const std::string& form) {
  if (with_host().confirmed.contains(form)) return "host";
  if (with_bochs().confirmed.contains(form)) return "Bochs";
  if (with_manual().confirmed.contains(form)) return "manual";
  return kExceptions.contains(form) ? "exception" : "none";
}

void expect_agreement(std::string_view title, const Comparison& comparison) {
  fmt::print("{}: {}", title, to_string(comparison));
  EXPECT_EQ(comparison.disagreements.size(), 0);
  EXPECT_GT(comparison.confirmed.size(), comparison.forms.size() * 0.98);
}

TEST(Trials, TheHostAgrees) {
  if (!runs_natively(Isa::avx2)) GTEST_SKIP() << "this CPU has no AVX2";
  expect_agreement("host", with_host());
}

TEST(Trials, BochsAgrees) {
  if (!has_bochs()) GTEST_SKIP() << "install bochs and bochs-term";
  expect_agreement("avx512_core_vnni", with_bochs());
  for (const auto& [model, isa] :
       {std::pair("corei7_haswell_4770", Isa::avx2), {"corei7_skylake_x", Isa::avx512_core}}) {
    expect_agreement(name(isa), compare_with_bochs(samples(), system_bochs(model), isa, 1));
  }
}

TEST(Trials, Bochs3Agrees) {
  const std::string program = setting("ASSAY_BOCHS3", "");
  if (program.empty()) GTEST_SKIP() << "ASSAY_BOCHS3 does not name a Bochs 3";
  // None of our ISAs has both AVX-512 and AVX-VNNI.
  const auto rapids = [](const std::string& added, const char* excluded) {
    return fmt::format(R"(sapphire_rapids, exclude_features="avx_vnni{}")", excluded) +
           (added.empty() ? "" : fmt::format(R"(, add_features="{}")", added));
  };
  const std::tuple<std::string, Isa, int> models[] = {
      {rapids("amx_fp16 avx10_1 avx10_vl512 avx10_2", ""), Isa::avx10_2_amx_2, INT_MAX},
      {"arrow_lake", Isa::avx2_vnni_2, INT_MAX},
      {rapids("", " avx512fp16 amx amx_int8 amx_bf16"), Isa::avx512_core_bf16, 1},
      {rapids("", " amx amx_int8 amx_bf16"), Isa::avx512_core_fp16, 1},
      {rapids("", ""), Isa::avx512_core_amx, 1},
      {rapids("amx_fp16", ""), Isa::avx512_core_amx_fp16, 1}};
  for (const auto& [model, isa, count] : models) {
    expect_agreement(name(isa),
                     compare_with_bochs(samples(), {3, program, "model=" + model}, isa, count));
  }
}

TEST(Trials, TheManualAgrees) {
  const AnswerSheet& sheet = with_manual();
  fmt::print("{} answers, in {} forms and {} trials\n", sheet.answers, sheet.confirmed.size(),
             sheet.trials);
  EXPECT_GT(sheet.trials, sheet.answers);
  EXPECT_EQ(sheet.wrong, std::vector<std::string>());
}

TEST(Trials, AWrongDefinitionIsCaught) {
  if (!runs_natively(Isa::avx2)) GTEST_SKIP() << "this CPU has no AVX2";
  for (const auto& [right, wrong] : {std::pair("vfmadd231ps", "vfmadd213ps"),
                                     {"vpsrld", "vpsrad"},
                                     {"vmovups", "vmovaps"},
                                     {"jl", "jle"},
                                     {"vpdpbssd", "vpdpbusd"}}) {
    std::vector<Sample> planted;
    for (const Sample& sample : samples()) {
      if (sample.mnemonic != right) continue;
      Instruction& instruction = planted.emplace_back(sample).instruction;
      instruction.definition = find_definition(wrong);
      instruction.run = handler_for(instruction);
    }
    EXPECT_GT(
        compare_with_host(planted).disagreements.size() + check_known_answers(planted).wrong.size(),
        0)
        << right;
  }
}

// The trials confirm the first of the two, where this CPU has FMA.
TEST(Trials, MultiplyAddIsTheSameWithoutFma) {
  std::uint64_t seed = 0;
  for (const Sample& sample : samples()) {
    if (sample.mnemonic != "vfmadd231ps") continue;
    const auto v = draw_trial(sample, LEVEL_ZMM, ++seed).state.vectors;
    EXPECT_EQ(multiply_add(v[0], v[1], v[2]).bytes, multiply_add_by_lane(v[0], v[1], v[2]).bytes);
    const FlushToZero flush;
    EXPECT_EQ(multiply_add(v[0], v[1], v[2]).bytes, multiply_add_by_lane(v[0], v[1], v[2]).bytes);
  }
  EXPECT_GT(seed, 100);
}

TEST(Trials, EveryRowOfTheTablesIsSampled) {
  std::set<const Definition*> sampled = {find_definition("ret")};
  for (const Sample& sample : samples()) sampled.insert(sample.instruction.definition);
  for (const auto table : {general_instructions(), integer_instructions(), float_instructions(),
                           movement_instructions(), tile_instructions()}) {
    for (const Definition& row : table) EXPECT_TRUE(sampled.contains(&row)) << row.mnemonics;
  }
}

TEST(Trials, EveryFormThatTheInterpreterKnowsIsChecked) {
  if (!has_bochs()) GTEST_SKIP() << "install bochs and bochs-term";
  std::set<std::string> forms, unchecked;
  for (const Sample& sample : samples()) {
    if (forms.insert(sample.form).second && check_of(sample.form) == "none")
      unchecked.insert(sample.form);
  }
  fmt::print("the interpreter knows {} forms\n", forms.size());
  EXPECT_EQ(unchecked, std::set<std::string>());
}

// A problem of few elements may still span gigabytes, which needs forms of its own.
std::vector<Problem> small_problems(int count, Index most_bytes) {
  std::vector<Problem> problems;
  for (Index number = 0; std::ssize(problems) < count; ++number) {
    const Problem problem = generate_case({}, 1, number).problem;
    Index bytes = 0;
    for (const TensorSpec& tensor : signature(problem)) bytes += tensor.bytes();
    if (work(problem).multiply_adds < 1e6 && bytes < most_bytes) problems.push_back(problem);
  }
  return problems;
}

TEST(Trials, TheGeneratorEmitsOnlyFormsThatWereChecked) {
  if (!has_bochs()) GTEST_SKIP() << "install bochs and bochs-term";
  const auto problems =
      small_problems(25 * std::stoi(setting("ASSAY_TRIALS", "8")), Index{1} << 40);
  for (const Isa isa : optimized::all_isas().subspan(1)) {
    FormCollector collector;
    const optimized::Machine machine{.isa = isa, .host = &collector};
    std::mt19937 random(1);
    for (const Problem& problem : problems) {
      const auto schedules = candidate_schedules(problem, machine);
      make_plan(problem, machine, schedules.front());
      make_plan(problem, machine, schedules[random() % schedules.size()]);
    }
    std::map<std::string, int> counts;
    for (const std::string& form : collector.forms) {
      const std::string check = check_of(form);
      EXPECT_NE(check, "none") << name(isa) << " emits `" << form << "`, which nothing checks";
      ++counts[check];
      if (!setting("ASSAY_LIST_FORMS", "").empty()) fmt::print("  {:9} {}\n", check, form);
    }
    fmt::print("{} emits {} forms: {} checked on the host, {} on Bochs, {} by the manual\n",
               name(isa), collector.forms.size(), counts["host"], counts["Bochs"],
               counts["manual"]);
    EXPECT_GT(collector.forms.size(), 100);
  }
}

using Memory = std::vector<Vector>;

// All tensors after a run on bytes that are finite in every type.
std::vector<Memory> run(const Problem& problem, const optimized::Machine& machine) {
  const auto room = [](Index bytes) { return Memory(bytes / sizeof(Vector) + 1); };
  std::mt19937_64 random(1);
  std::vector<Memory> tensors;
  std::vector<void*> pointers;
  for (const TensorSpec& tensor : signature(problem)) {
    Memory& memory = tensors.emplace_back(room(tensor.bytes()));
    for (Vector& line : memory) {
      for (int i = 0; i < 8 && tensor.kind != TensorKind::zero_point; ++i) {
        line.set(i, (random() & 0x8f8f8f8f8f8f8f8f) | 0x3030303030303030);
      }
    }
    pointers.push_back(memory.data());
  }
  const auto plan = make_plan(problem, machine);
  Memory packed = room(plan->info().packed_bytes), workspace = room(plan->info().workspace_bytes);
  const optimized::Arguments arguments{pointers.data(), reinterpret_cast<std::byte*>(packed.data()),
                                       reinterpret_cast<std::byte*>(workspace.data())};
  plan->prepare(arguments);
  plan->run(arguments);
  return tensors;
}

TEST(Trials, WholePlansGiveTheBitsThatTheHostGives) {
  Interpreter interpreter;
  const auto problems = small_problems(200, 100'000);
  for (const Isa isa : optimized::all_isas().subspan(1)) {
    for (const Problem& problem : runs_natively(isa) ? problems : std::vector<Problem>()) {
      const Memory native = run(problem, {.isa = isa})[kResult];
      const Memory emulated = run(problem, {.isa = isa, .host = &interpreter})[kResult];
      EXPECT_EQ(std::memcmp(native.data(), emulated.data(), native.size() * sizeof(Vector)), 0)
          << name(isa) << ": " << to_string(problem);
    }
  }
}

}  // namespace
}  // namespace assay::x86
