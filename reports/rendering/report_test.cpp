#include "reports/rendering/report.h"

#include <gtest/gtest.h>

#include "reports/rendering/escaping.h"
#include "reports/rendering/formats.h"
#include "reports/testing.h"

namespace assay {
namespace {

using Texts = std::vector<std::string>;

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

Texts column(const Report& report, const std::string& id, const std::string& title) {
  Texts texts;
  for (const Section& section : report.sections) {
    for (std::size_t at = 0; section.id == id && at < section.columns.size(); ++at) {
      if (section.columns[at].title != title) continue;
      for (const auto& row : section.rows) texts.push_back(row.at(at).text);
    }
  }
  return texts;
}

Conclusion conclusion(const std::vector<Run>& runs) { return make_report(runs, "").conclusion; }

TEST(Report, IsGreenOnlyWhereAllRanAndPassed) {
  const Record passing = gemm_record("a"), failing = gemm_record("a", Status::crash);
  EXPECT_EQ(conclusion({run_of({passing, peer_record(failing, "peer")})}), Conclusion::passed);
  EXPECT_EQ(conclusion({run_of({passing, failing})}), Conclusion::failed);
  auto cut = run_of({passing});
  cut.gaps = {"shard 2/2 is missing"};
  EXPECT_EQ(conclusion({cut}), Conclusion::incomplete);
  EXPECT_TRUE(has(to_junit(make_report({cut}, "")), R"(tests="2" failures="0" errors="1")"));
  const Report idle = make_report({run_of({gemm_record("a", Status::unsupported)})}, "");
  EXPECT_EQ(idle.conclusion, Conclusion::nothing_checked);
  EXPECT_TRUE(has(to_junit(idle), R"(errors="1" skipped="1")"));
}

TEST(Report, OnlyARepeatOfTheSameCheckClearsAFailure) {
  const auto failed = run_of({gemm_record("a", Status::fail)});
  auto later = run_of({gemm_record("a")});
  EXPECT_EQ(conclusion({failed, later}), Conclusion::passed);
  EXPECT_EQ(conclusion({later, failed}), Conclusion::failed);
  EXPECT_EQ(conclusion({failed, run_of({gemm_record("b")})}), Conclusion::failed);
  later.header.seed = 1;
  EXPECT_EQ(conclusion({failed, later}), Conclusion::failed);
}

TEST(Report, WeighsLayersByCountAgainstPeersAndTheRoof) {
  Record often = timed_record("often", {2}), once = timed_record("once", {4});
  often.count = 10;
  auto run = run_of({once, peer_record(timed_record("once", {0.5}), "peer"), often,
                     peer_record(timed_record("often", {3}), "peer")});
  run.records[1].problem = run.records[0].problem.set("m", Value::of_integer(9));
  run.header.peaks = {{"avx2", 1, 2e9, 1e9}};  // The roof is 1 s for each.
  const Report report = make_report({run}, "");
  EXPECT_EQ(column(report, "networks", "Ratio"), Texts{"1.27x"});  // 30.5 s over 24 s.
  EXPECT_EQ(column(report, "layers", "Ratio"), (Texts{"0.12x", "1.50x"}));
  EXPECT_EQ(column(report, "roofline", "Of the roof"), (Texts{"25%", "50%"}));
  EXPECT_EQ(column(report, "wins", "To win"), (Texts{"10.0 s", "3.50 s"}));
  EXPECT_EQ(column(report, "wins", "Up to"), (Texts{"arithmetic roof", "peer"}));
  EXPECT_EQ(column(report, "matrix", "f32"), (Texts{"2 pass", "2 pass"}));
}

TEST(Report, SeveralRunsGiveTheTrendAndTheGainOfTuning) {
  auto tuned = run_of({timed_record("a", {1})});
  tuned.header.database = "tuned.json";
  const Report report = make_report({run_of({timed_record("a", {2}), timed_record("gone", {50})}),
                                     run_of({timed_record("a", {3})}), tuned},
                                    "");
  EXPECT_EQ(column(report, "trend", "Since the first"), (Texts{"+0.0%", "+50.0%"}));
  EXPECT_EQ(column(report, "tuning", "Gain"), Texts{"3.00x"});
}

TEST(Report, CountsASweepsFailuresAsDrawnAndGroupsThemAsShrunk) {
  std::vector<Record> records = {with_field(gemm_record("fine"), "dtype", "bf16")};
  for (const char* type : {"bf16", "bf16", "f16"}) {
    Record& failure = records.emplace_back(gemm_record("case", Status::fail));
    failure.original = with_field(failure, "dtype", type).problem;
  }
  const Report report = make_report({run_of(records)}, "");
  EXPECT_EQ(column(report, "matrix", "bf16"), Texts{"2 of 3 fail"});
  EXPECT_EQ(column(report, "matrix", "f16"), Texts{"1 of 1 fail"});
  EXPECT_EQ(column(report, "matrix", "f32"), Texts{});
  EXPECT_EQ(column(report, "failures", "Cases"), Texts{"3"});
  EXPECT_EQ(column(report, "failures", "Shrunk to"), Texts{"{op: gemm, m: 8, n: 8, k: 8}"});
  EXPECT_EQ(column(report, "failures", "First drawn as"),
            Texts{"{op: gemm, m: 8, n: 8, k: 8, dtype: bf16}"});
}

TEST(Report, ARegressionStandsUntilARunMendsIt) {
  const auto timed = [](double seconds) {
    return run_of({timed_record("a", {seconds, seconds, seconds}), timed_record("b", {1, 1, 1})});
  };
  const auto unrelated = run_of({timed_record("other", {1})});
  EXPECT_EQ(conclusion({timed(1), timed(1)}), Conclusion::passed);
  EXPECT_EQ(conclusion({timed(1), timed(2)}), Conclusion::regressed);
  EXPECT_EQ(conclusion({timed(1), unrelated, timed(2), unrelated}), Conclusion::regressed);
  const Report stale = make_report({timed(1), timed(2), timed(2)}, "");
  EXPECT_EQ(stale.conclusion, Conclusion::regressed);
  EXPECT_EQ(column(stale, "changes", "Against").at(0), "run 1");
  EXPECT_TRUE(has(to_junit(stale), ">net/a on cpu avx2 1t, against run 1: slower by +100.0%"));
  EXPECT_EQ(conclusion({timed(1), timed(2), timed(1.02)}), Conclusion::passed);

  const auto passing = run_of({gemm_record("a"), gemm_record("b")});
  auto declined = run_of({gemm_record("a", Status::unsupported), gemm_record("b")});
  EXPECT_EQ(conclusion({passing, declined, declined}), Conclusion::regressed);
  EXPECT_EQ(conclusion({passing, declined, passing}), Conclusion::passed);
  auto fewer = run_of({gemm_record("b")});
  EXPECT_EQ(conclusion({passing, fewer, fewer}), Conclusion::regressed);
  EXPECT_EQ(conclusion({passing, fewer, passing}), Conclusion::passed);
  fewer.header.command = "assay check net --filter b";
  EXPECT_EQ(conclusion({passing, fewer}), Conclusion::passed);
  for (Record& record : declined.records) record.backend = "blas";
  EXPECT_EQ(conclusion({passing, declined}), Conclusion::passed);
}

TEST(Report, ARegressionAgainstABaselineOutlivesOtherBaselineRuns) {
  const auto gated = [](const std::string& name, Status status) {
    auto run = run_of(
        {gemm_record(name, status), peer_record(gemm_record(name), "old.so"), gemm_record("c")});
    run.header.baseline = "old.so";
    return run;
  };
  const auto regressed = gated("a", Status::unsupported);
  EXPECT_EQ(conclusion({regressed, gated("b", Status::pass)}), Conclusion::regressed);
  EXPECT_EQ(conclusion({regressed, gated("a", Status::pass)}), Conclusion::passed);
}

TEST(Report, AHeadlineRatioSaysWhatWeakensIt) {
  Record wrong = peer_record(timed_record("a", {2}), "peer"), disturbed = timed_record("b", {1});
  wrong.status = Status::fail;
  disturbed.timing->waiting = 0.5;
  disturbed.problem.set("m", Value::of_integer(9));
  const std::string text =
      to_markdown(make_report({run_of({timed_record("a", {1}), wrong, disturbed})}, ""));
  EXPECT_TRUE(has(text,
                  "2.00x on net. That is over only the 1 of 2 layers that both ran. The peer's "
                  "result was wrong."));
  EXPECT_TRUE(has(text, "Disturbed: in 1 timing,"));
}

TEST(Report, EachTypeAndIsaHasARowAndASpeedUp) {
  auto portable = run_of({timed_record("a", {16})});
  portable.records[0].isa = "portable";
  const Report report = make_report(
      {run_of({timed_record("a", {4}), with_field(timed_record("a", {1}), "dtype", "bf16")}),
       portable},
      "");
  EXPECT_EQ(column(report, "networks", "Network"), (Texts{"net f32", "net bf16", "net f32"}));
  EXPECT_EQ(column(report, "networks", "Speed-up"), (Texts{"", "4.00x", "0.25x"}));
}

TEST(Report, APartlyRepeatedNetworkSaysSoAndKeepsItsSpeedUps) {
  const auto whole =
      run_of({timed_record("a", {9}), timed_record("b", {1}), timed_record("c", {1})});
  auto part = run_of({timed_record("a", {8}), timed_record("a", {4}),
                      with_field(timed_record("a", {1}), "dtype", "bf16")});
  part.records[0].isa = "portable";
  const Report report = make_report({whole, part}, "");
  EXPECT_EQ(column(report, "networks", "Speed-up"), (Texts{"", "0.50x", "", "4.00x"}));
  EXPECT_EQ(column(report, "networks", "Note").at(0), "this is only 2 of the network's 3 layers. ");
  EXPECT_EQ(column(report, "networks", "Note").at(1), "this is only 1 of the network's 3 layers. ");

  auto other = run_of({timed_record("b", {1})});
  other.records[0].isa = "sse";
  EXPECT_EQ(column(make_report({other, part}, ""), "networks", "Speed-up"),
            (Texts{"", "", "2.00x", "8.00x"}));
}

TEST(Report, RunsInDifferentTypesAreDifferentNetworks) {
  const auto in = [](const char* type, double seconds) {
    return with_field(timed_record("a", {seconds}), "dtype", type);
  };
  const Report report =
      make_report({run_of({in("f32", 2)}), run_of({in("bf16", 1)}), run_of({in("bf16", 1)})}, "");
  EXPECT_EQ(column(report, "networks", "Network"), (Texts{"net f32", "net bf16"}));
  EXPECT_EQ(column(report, "networks", "Speed-up"), (Texts{"", "2.00x"}));
  EXPECT_EQ(column(report, "trend", "Network"), (Texts{"net bf16", "net bf16"}));
  EXPECT_EQ(column(report, "changes", "Case"), Texts{"net/a bf16"});

  const auto mixed = run_of({in("bf16", 1), timed_record("b", {1})});
  EXPECT_EQ(column(make_report({mixed, run_of({in("f32", 2)})}, ""), "networks", "Network"),
            (Texts{"net", "net f32"}));
}

TEST(Report, ShowsTheGainThatTheTunerRecorded) {
  auto search = run_of({timed_record("a", {1.03}), timed_record("a", {1})});
  search.header.kind = "tune";
  search.records[0].impl = search.records[1].impl = "plain loops";
  search.records[1].schedule = "fast";
  search.records[1].is_default = false;
  EXPECT_EQ(column(make_report({search}, ""), "tuning", "Gain"), Texts{"1.03x"});
  EXPECT_TRUE(has(to_json_lines(search), R"("default":false)"));
  search.records[1].is_default = true;
  EXPECT_EQ(column(make_report({search}, ""), "tuning", "Schedule"), Texts{"the default"});
}

TEST(Report, ACommandComesWithItsEnvironment) {
  auto run = run_of({gemm_record("a")});
  run.header.command = "assay check net";
  EXPECT_EQ(column(make_report({run}, ""), "runs", "Command"), Texts{"assay check net"});
  run.header.environment = {"MINE_NOTE=it's so", "OMP_NUM_THREADS=2"};
  EXPECT_EQ(column(make_report({run}, ""), "runs", "Command"),
            Texts{R"(env 'MINE_NOTE=it'\''s so' 'OMP_NUM_THREADS=2' assay check net)"});
}

TEST(Formats, ShowHeadroomAndContracts) {
  Record close = gemm_record("close"), far = gemm_record("far"),
         failed = gemm_record("c", Status::fail);
  close.headroom = {0.75, 3, 2e-7};
  far.headroom = {0.25, 12, 1e-7};
  close.contract = far.contract.set("sum_bits", Value::of_integer(11));
  failed.headroom = {40, 1e6, 1};
  failed.excused_by = "partial_sums: 2";
  failed.message = "too far off";
  failed.replay = "assay check";
  const auto run = run_of({far, close, failed});
  const Report report = make_report({run}, "");
  EXPECT_TRUE(has(to_markdown(report), "| 2 | 75% | 12 | 2.0e-07 | net/close | sum_bits: 11 |\n"));
  EXPECT_EQ(column(report, "contracts", "Cases"), Texts{"2"});
  EXPECT_EQ(column(report, "failures", "Would pass under"), Texts{"partial_sums: 2"});
  EXPECT_TRUE(has(to_csv({run}), ",0.75,3,2e-07,sum_bits: 11,\r\n"));
  EXPECT_TRUE(has(to_junit(report), ">too far off\nreplay: assay check</failure>"));
}

TEST(Formats, KeepUsersTextAsText) {
  const std::string name = "=1+1<b>&|";
  Record record = gemm_record(name, Status::fail);
  record.suite = record.backend = record.isa = record.impl = record.check = name;
  record.message = "</script><b>\x1b[2J\n{{data}}";
  record.replay = "assay check -p '```'";
  auto run = run_of({record});
  run.header.commit = run.header.machine.cpu = name;
  const Report report = make_report({run}, name);
  for (const std::string& text : {to_html(report), to_markdown(report), to_junit(report)}) {
    EXPECT_FALSE(has(text, "<b>"));
    EXPECT_FALSE(has(text, "\x1b"));
    EXPECT_TRUE(has(text, "=1+1&lt;b&gt;&amp;"));
  }
  EXPECT_FALSE(has(to_markdown(report), "&amp;|"));
  EXPECT_TRUE(has(to_markdown(report), "\n````sh\nassay check -p '```'\n````\n"));
  EXPECT_TRUE(has(to_csv({run}), "\r\n'=1+1<b>&|,'=1+1<b>&|,1,gemm,"));

  EXPECT_EQ(escape_csv(" -a,\"b\""), R"("' -a,""b""")");
  EXPECT_EQ(escape_markdown("_a_b_ [c](d) *e*"), R"(\_a_b\_ \[c\](d) \*e\*)");
  EXPECT_EQ(escape_xml("\"é\xc2\x9b\xef\xbf\xbf"), R"(&quot;é\xc2\x9b\xef\xbf\xbf)");
}

TEST(Formats, MarkdownFitsInACommentAndJunitNamesAreDistinct) {
  Record record = gemm_record(std::string(5000, '<'), Status::fail);
  record.message = record.replay = record.name;
  const Report report = make_report({run_of(std::vector(50, record))}, "");
  EXPECT_LT(to_markdown(report).size(), 65536);
  EXPECT_TRUE(has(to_markdown(report), "And 40 more"));
  EXPECT_TRUE(has(to_junit(report), "[cpu avx2 1t] #50\""));
}

TEST(Report, ARatioKeepsItsDigitsAndShowsWhereThePeerWasWrong) {
  Record peer = peer_record(timed_record("a", {0.0038}), "peer");
  const auto ratios = [&] {
    return column(make_report({run_of({timed_record("a", {1}), peer})}, ""), "networks", "Ratio");
  };
  EXPECT_EQ(ratios(), Texts{"0.0038x"});
  peer.status = Status::fail;
  EXPECT_EQ(ratios(), Texts{"0.0038x*"});
}

TEST(Report, SaysWhatItsComparisonsLeaveOpen) {
  const auto old = run_of({timed_record("a", {1})});
  auto later = run_of({timed_record("a", {1.1})});
  EXPECT_TRUE(has(to_markdown(make_report({old, later}, "")), "the noise could hide"));
  later.header.machine.cores = 8;
  EXPECT_TRUE(has(to_markdown(make_report({old, later}, "")), "was not compared"));
}

}  // namespace
}  // namespace assay
