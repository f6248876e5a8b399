#include "harness/suites/suite.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "harness/suites/data_file.h"
#include "harness/suites/keys.h"
#include "harness/suites/suite_file.h"
#include "harness/suites/testing.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

const std::string kGemm = "{op: gemm, m: 1, n: 2, k: 3}";
const std::string kConv = "op: conv, ic: 1, oc: 1, input: [9], kernel: 3";

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

class Suites : public testing::Test {
 protected:
  std::vector<Case> load(const std::string& text, Selection selection = {}) {
    selection.suites.push_back(folder.write("main.yaml", text));
    return load_cases(selection);
  }

  Lines lines(const std::string& text, const Selection& selection = {}) {
    Lines result;
    for (const Case& subject : load(text, selection)) result.push_back(to_string(subject));
    return result;
  }

  Lines values(const std::string& key, const std::string& text, const Selection& selection = {}) {
    Lines result;
    for (const Case& subject : load(text, selection)) {
      result.push_back(to_flow(*full_fields(subject.problem).find(key)));
    }
    return result;
  }

  std::string error(const std::string& text, const Selection& selection = {}) {
    return error_of([&] { load(text, selection); });
  }

  ScratchFolder folder;
};

TEST_F(Suites, EachLayerOverridesThoseBelowIt) {
  folder.write("sub/inner.yaml",
               "defaults: {op: gemm, m: 1, n: 1, k: 1, batch: 1, alpha: 1}\n"
               "matrix: {n: [2], k: [2, 20], batch: [2, 20], alpha: [2, 20]}\n"
               "problems: [{k: 3, batch: 3, alpha: 3}]\n");
  EXPECT_THAT(lines("include: [{file: sub/inner.yaml, set: {batch: 4, alpha: 4}}]",
                    {.settings = {"alpha=5"}}),
              ElementsAre("{op: gemm, batch: 4, m: 1, n: 2, k: 3, alpha: 5}"));
}

TEST_F(Suites, MatrixTakesEachCombinationOfTheKeysThatApply) {
  const std::string text = "matrix: {dir: [fwd, bwd_data], dtype: [f32, bf16]}\nproblems: [{" +
                           kConv + "}, " + kGemm + "]";
  EXPECT_THAT(values("dtype", text), ElementsAre("f32", "bf16", "f32", "bf16", "f32", "bf16"));
  EXPECT_THAT(values("dir", text, {.settings = {"dtype=f16"}}),
              ElementsAre("fwd", "bwd_data", "fwd"));
  EXPECT_THAT(error("defaults: {stride: 2}\nproblems: [" + kGemm + "]"),
              HasSubstr("main.yaml:1: stride does not apply to gemm"));
}

TEST_F(Suites, IncludedProblemsTakeTheCombinationsThatTheyCanAndNoDefaults) {
  folder.write("net.yaml", "problems: [{" + kConv + "}]");
  const std::string includes =
      "include: [net.yaml, {file: net.yaml, name: int8, set: {dtype: 'u8:s8:u8'}}]\n";
  const std::string text = includes + "matrix: {dir: [fwd, bwd_data]}\ndefaults: {batch: 2}\n";
  EXPECT_THAT(values("dir", text), ElementsAre("fwd", "bwd_data", "fwd"));
  EXPECT_THAT(values("batch", text), ElementsAre("1", "1", "1"));
  EXPECT_EQ(load(text).front().suite, "net");
  EXPECT_EQ(load(text).back().suite, "int8");
  EXPECT_THAT(error(includes + "matrix: {dir: [fwd, bwd_dta]}"), HasSubstr("'bwd_data'?"));
}

TEST_F(Suites, WaysToPadReplaceEachOther) {
  const auto padded = [&](const std::string& weak, const std::string& strong) {
    const std::string text =
        "defaults: {" + weak + "}\nproblems: [{" + kConv + ", " + strong + "}]";
    return values("pad_begin", text).at(0) + values("pad_end", text).at(0);
  };
  EXPECT_EQ(padded("pad_begin: 1, pad_end: 2", "pad: 3"), "[3][3]");
  EXPECT_EQ(padded("auto_pad: same_upper", "pad: 3"), "[3][3]");
  EXPECT_EQ(padded("pad: 3", "auto_pad: valid"), "[0][0]");
  EXPECT_EQ(padded("pad: 3", "pad_begin: 1, pad_end: 2"), "[1][2]");
  EXPECT_EQ(padded("pad: 3", "pad_end: 2"), "[3][2]");
  EXPECT_EQ(padded("auto_pad: same_upper", "pad_end: 2"), "[0][2]");
}

TEST_F(Suites, FilterLooksAtSuiteAndName) {
  const std::string text = "name: net\ndefaults: " + kGemm + "\nproblems: [{name: a1}, {name: b2}]";
  EXPECT_EQ(load(text, {.filter = "^net$"}).size(), 2);
  EXPECT_EQ(load(text, {.filter = "^b\\d"}).at(0).name, "b2");
  EXPECT_EQ(load(text, {.filter = "net/a"}).size(), 1);
  EXPECT_THAT(error(text, {.filter = "("}), HasSubstr("--filter: '(' is not a regular"));
}

TEST_F(Suites, TheOneLineFormReadsBack) {
  const Case subject = load(R"(problems: [{name: "é, #1: \"x\"\n", )" + kConv + "}]").at(0);
  const Case again = load_cases({.problems = {to_string(subject)}}).at(0);
  EXPECT_EQ(again.name, "é, #1: \"x\"\n");
  EXPECT_EQ(again.problem, subject.problem);
  for (const std::string& typed : {kConv, "  - {" + kConv + "}"}) {
    EXPECT_EQ(load_cases({.problems = {typed}}).at(0).problem, subject.problem);
  }
}

TEST_F(Suites, HoweverAnEditorSavesItTheResultIsTheSame) {
  const std::string latin =
      "problems:\r\n  - name: caf\xe9\r\n    op: gemm\r\n    <<: {m: 1, n: 2, k: 3}\r\n";
  std::string little, big, wide, utf8;
  for (const char c : latin) {
    little += {c, '\0'};
    big += {'\0', c};
    wide += {c, '\0', '\0', '\0'};
    utf8 += c == '\xe9' ? "é" : std::string(1, c);
  }
  for (const std::string& bytes :
       {utf8, "\xef\xbb\xbf" + utf8, "\xff\xfe" + little, "\xfe\xff" + big, little, wide, latin}) {
    EXPECT_THAT(lines(bytes), ElementsAre("{name: \"café\", op: gemm, m: 1, n: 2, k: 3}"));
  }
  EXPECT_THAT(error("\xff\xfe" + little + "x"), HasSubstr("cut short"));
}

TEST_F(Suites, MergedKeysYieldToOwnAndEarlierOnes) {
  EXPECT_THAT(lines("x-a: &a {op: GEMM, m: '010', n: 1}\nshared: &b {m: 7, n: 7, k: 7}\n"
                    "problems:\n- {n: 2, <<: [*a, *b]}"),
              ElementsAre("{op: gemm, m: 10, n: 2, k: 7}"));
}

TEST_F(Suites, ErrorsNameTheLineTheKeyAndTheCure) {
  const std::pair<std::string, std::string> expected[] = {
      {"name: a\nproblem: []", ":2: unknown key 'problem'; did you mean 'problems'?"},
      {"problems:\n- op: conv\n  kernal: 3", ":3: unknown key 'kernal'; did you mean 'kernel'?"},
      {"problems:\n- op: ip\n  ic: 1\n  ic: 2", ":4: duplicate key 'ic', first given on line 3"},
      {"problems:\n- op: ip\n  oc: 1\n  ic: many", ":4: ic is many; it must be a whole number"},
      {"problems:\n- {op: ip, ic:3}", ":2: unknown key 'ic:3'; write 'key: value'"},
      {"problems:\n- {op: ip, ic: }", ":2: ic has no value"},
      {"problems:\n- {op: ip, ic: 1, oc: 1, count: 0}", ":2: count is"},
      {"defaults: {dilation: 0}\nproblems:\n- {" + kConv + "}", ":1: dilation is 0"},
      {"problems:\n\n- {dilation: 9, " + kConv + "}", ":3: on axis 0, the kernel spans 19"},
      {"\nversion: 2\nnovelty: 1", ":2: version is 2, but this program reads version 1"},
      {"problems: [{op: ip]", ":1: malformed YAML"},
      {"name: a\n---\nname: b", ":3: text follows the end"},
      {"{name: a}, b", ":1: text follows the end"},
      {"\ninclude: [absent.yaml]", ":2: include names"},
      {"matrix: {dtype: []}", ":1: dtype has no values"},
      {"known_failures:\n- {match: {dtype: fl32}}", ":2: dtype is fl32"},
      {"sweep:\n  ic: {min: 3, max: 2}", ":2: ic has a min above its max"},
      {"name:\xc2\xa0x\nversion: 1", ":1: this line has a non-breaking space"},
      {"```yaml\nname: a\n```", ":1: ``` is Markdown"},
      {"# nothing\n", ":1: the suite is empty"},
      {"\"\\e[2J\": 1", ":1: unknown key '\\x1b[2J'"}};
  for (const auto& [text, message] : expected) {
    EXPECT_THAT(error(text), HasSubstr("main.yaml" + message)) << text;
  }
  EXPECT_THAT(error("problems: [" + kGemm + "]", {.settings = {"stride=2"}}),
              AllOf(HasSubstr("--set: unknown key 'stride' for gemm"), HasSubstr("main.yaml:1")));
}

TEST_F(Suites, EveryLimitIsNamed) {
  std::string aliases = "x-0: &a0 [1, 1]\n", matrix = "problems: [{op: gemm}]\nmatrix:\n";
  for (int i = 1; i < 25; ++i) aliases += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  for (const char* key : {"m", "n", "k", "batch", "lda", "ldb", "ldc"}) {
    matrix += fmt::format("  {}: [1, 2, 3, 4, 5, 6, 7, 8]\n", key);
  }
  for (int i = 0; i < 40; ++i) {
    folder.write(fmt::format("deep{}.yaml", i), fmt::format("include: [deep{}.yaml]", i + 1));
    folder.write(
        fmt::format("wide{}.yaml", i),
        i == 20 ? "name: end" : fmt::format("include: [wide{0}.yaml, wide{0}.yaml]", i + 1));
  }
  const std::pair<std::string, std::string> expected[] = {
      {aliases, "aliases expand past the limit"},
      {"problems: &a [*a]", "without limit"},
      {matrix, "past the limit of 1000000 cases"},
      {"name: " + std::string(40, '[') + std::string(40, ']'), "nesting limit"},
      {std::string(1 << 20, '['), "nesting limit"},
      {"[" + std::string(1 << 21, ','), "limit of 1000000 values"},
      {std::string(17 << 20, '#'), "size limit of 16 MiB"},
      {"include: [./main.yaml]", "cycle"},
      {"include: [deep0.yaml]", "depth limit"},
      {"include: [wide0.yaml]", "past the limit of 100000 in all"}};
  for (const auto& [text, message] : expected) EXPECT_THAT(error(text), HasSubstr(message));
}

TEST_F(Suites, RulesMatchByMeaningAndStayInTheirOwnSuite) {
  folder.write(
      "rules.yaml",
      "known_failures:\n"
      "- {backend: mine, isa: avx2, match: {dtype: [FP16, bf16], kernel: 3}, reason: why}");
  folder.write("other.yaml", "require_support: [cpu]\nproblems: [" + kGemm + "]");
  const auto cases = load(
      "include: [rules.yaml, other.yaml]\nmatrix: {dtype: [f16, f32]}\n"
      "problems: [{" +
      kConv + "}]");
  const Case &gemm = cases.at(0), &f16_conv = cases.at(2), &f32_conv = cases.at(3);
  ASSERT_NE(find_known_failure(f16_conv, "build/mine.so", "avx2"), nullptr);
  EXPECT_EQ(find_known_failure(f16_conv, "mine", "avx2")->reason, "why");
  EXPECT_FALSE(find_known_failure(f16_conv, "mine", "portable"));
  EXPECT_FALSE(find_known_failure(f16_conv, "cpu", "avx2"));
  EXPECT_FALSE(find_known_failure(f32_conv, "mine", "avx2"));
  EXPECT_FALSE(find_known_failure(gemm, "mine", "avx2"));
  EXPECT_TRUE(find_required_support(gemm, "cpu", "avx2"));
  EXPECT_FALSE(find_required_support(gemm, "mine", "avx2"));
  EXPECT_FALSE(find_required_support(f16_conv, "cpu", "avx2"));
}

TEST_F(Suites, RulesMatchInEverySpelling) {
  const auto matches = [&](const std::string& keys) {
    const auto cases =
        load("known_failures: [{match: {" + keys + "}, reason: why}]\nproblems: [{op: conv, " +
             "ic: 10, oc: 4, input: [20, 30], kernel: 3, pad: 2, " +
             "post_ops: [{clip: [0, 6]}, {sum: 1}], pre_ops: {wei: [relu]}}]");
    return find_known_failure(cases.at(0), "cpu", "avx2") != nullptr;
  };
  for (const char* keys :
       {"ic: 10", "ic: '10'", "ic: [3, 10]", "input: 20x30", "input: [[20, 30]]", "kernel: 3",
        "kernel: 3x3", "pad: 2", "pad_end: 2", "stride: 1", "pre_ops: {wei: ReLU}",
        "post_ops: [[{clip: [0.0, 6e0]}, {sum: {scale: 1}}]]"})
    EXPECT_TRUE(matches(keys)) << keys;
  for (const char* keys :
       {"ic: 4", "ic: '11'", "input: 30x20", "input: 20x31", "input: 20", "kernel: 3x2", "pad: 0",
        "pad: 3", "pre_ops: {src: relu}", "post_ops: [[{clip: [0, 5]}, {sum: 1}]]"})
    EXPECT_FALSE(matches(keys)) << keys;
}

TEST_F(Suites, DataFilesRoundTripAndAreCheckedOnLoading) {
  const std::string text = "problems:\n- {op: gemm, m: 1, n: 2, k: 3, trans_b: true, data: d.st}";
  const Signature tensors =
      signature(load_cases({.problems = {kGemm}, .settings = {"trans_b=1"}})[0].problem);
  const float in_memory[] = {1, 2, 3, 4, 5, 6}, in_file[] = {1, 4, 2, 5, 3, 6};
  const StoredTensor src = gather("src", tensors[0], in_memory),
                     wei = gather("wei", tensors[1], in_memory);
  EXPECT_EQ(std::memcmp(wei.bytes.data(), in_file, sizeof in_file), 0);
  write_data_file(folder.path("d.st"), {src, wei}, "a note");

  float back[6] = {};
  scatter(read_tensor(load(text).at(0).data, "wei", tensors[1]), tensors[1], back);
  EXPECT_THAT(back, testing::ElementsAreArray(in_memory));
  EXPECT_THAT(error(text, {.settings = {"n=3"}}),
              HasSubstr("'wei' is F32 [1, 3, 2], but the problem needs F32 [1, 3, 3]"));
  EXPECT_THAT(error(text, {.settings = {"dtype=f16"}}), HasSubstr("needs F16"));
  EXPECT_THAT(error(text, {.settings = {"beta=1"}}), HasSubstr("no tensor 'dst_in'"));

  write_data_file(folder.path("d.st"), {src, {"wei", wei.type, {3, 2}, wei.bytes}});
  EXPECT_EQ(read_tensor(load(text).at(0).data, "wei", tensors[1]), wei);
  EXPECT_THAT(error(text, {.settings = {"batch=2", "stride_a=0"}}),
              HasSubstr("'wei' is F32 [3, 2]"));

  const std::string whole = folder.read("d.st");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    folder.write("d.st", whole.substr(0, size));
    EXPECT_THAT(error(text), AllOf(HasSubstr("main.yaml:2: data: "), HasSubstr("truncated")));
  }
  folder.write("d.st", "version https: a pointer to a large file");
  EXPECT_THAT(error(text), HasSubstr("not a safetensors file"));
}

TEST(ShippedSuites, AllLoadAndAreFoundByName) {
  const std::string inputs = ASSAY_SOURCE_DIR "/inputs";
  for (const auto& file : std::filesystem::recursive_directory_iterator(inputs)) {
    if (file.path().extension() != ".yaml") continue;
    EXPECT_EQ(error_of([&] { load_cases({.suites = {file.path()}}); }), "no error");
  }
  EXPECT_EQ(load_cases({.suites = {"resnet50"}, .search_folders = {inputs}}).size(), 23);
}

}  // namespace
}  // namespace assay
