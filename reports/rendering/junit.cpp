#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "reports/records/naming.h"
#include "reports/rendering/escaping.h"
#include "reports/rendering/formats.h"

namespace assay {
namespace {

// `element` is "failure", "error", "skipped", or "" for a pass.
struct TestCase {
  std::string suite, name, element, type, message, body;
  double seconds = 0;
};

struct Totals {
  std::map<std::string, Index> by_element;
  Index tests = 0;

  std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests,
                       by_element["failure"], by_element["error"], by_element["skipped"]);
  }
};

class TestSuites {
 public:
  void add(const TestCase& test) {
    Suite& suite = suites_[test.suite];
    for (Totals* totals : {&totals_, &suite.totals}) {
      ++totals->tests;
      ++totals->by_element[test.element];
    }
    // Readers fold cases of one name into one, and a suite's matrix repeats its names.
    const Index repeat = ++suite.names[test.name];
    suite.text += fmt::format(R"(    <testcase classname="{}" name="{}{}" time="{:.6f}")",
                              escape_xml(test.suite), escape_xml(test.name),
                              repeat > 1 ? fmt::format(" #{}", repeat) : "", test.seconds);
    if (test.element.empty()) {
      suite.text += "/>\n";
      return;
    }
    const std::string type =
        test.element == "skipped" ? "" : " type=\"" + escape_xml(test.type) + '"';
    suite.text +=
        fmt::format(">\n      <{0}{1} message=\"{2}\">{3}</{0}>\n    </testcase>\n", test.element,
                    type, escape_xml(test.message), escape_xml(test.body, true));
  }

  std::string to_xml(const std::string& title) {
    std::string text =
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n",
                    escape_xml(title), totals_.attributes());
    for (auto& [name, suite] : suites_) {
      text += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", escape_xml(name),
                          suite.totals.attributes(), suite.text);
    }
    return text + "</testsuites>\n";
  }

 private:
  struct Suite {
    Totals totals;
    std::unordered_map<std::string, Index> names;
    std::string text;
  };

  std::map<std::string, Suite> suites_;
  Totals totals_;
};

// Some readers, GitLab among them, show only an element's text, and not its `message`.
std::string body_of(const Record& record) {
  std::string body = record.message;
  const auto add = [&body](const char* label, const std::string& text) {
    if (!text.empty()) body += label + text;
  };
  if (record.original) add("\nfirst drawn as: ", one_line_form(*record.original));
  add("\ncontract: ", contract_of(record));
  add("\nbacktrace:\n", backtrace_of(record));
  if (is_failure(record.status)) add("\nreplay: ", record.replay);
  return body;
}

TestCase test_case(const Record& record) {
  const Status status = record.status;
  return {.suite = record.suite.empty() ? "problems" : record.suite,
          .name = fmt::format("{} [{} {} {}t]", layer_label(record), record.backend, record.isa,
                              drawn_threads(record)),
          .element = status == Status::pass   ? ""
                     : status == Status::fail ? "failure"
                     : is_failure(status)     ? "error"
                                              : "skipped",
          .type = std::string(name(status)),
          .message = record.message,
          .body = body_of(record),
          .seconds = record.timing ? record.timing->median_s : 0};
}

}  // namespace

std::string to_junit(const Report& report) {
  TestSuites suites;
  for (const Run& run : report.standing) {
    for (const Record& record : run.records) {
      if (!record.peer) suites.add(test_case(record));
    }
  }
  for (const std::string& gap : report.gaps) {
    suites.add({"assay", "the results are complete", "error", "incomplete", gap, gap});
  }
  for (const std::string& regression : report.regressions) {
    suites.add({"assay", "nothing regressed", "failure", "regression", regression, regression});
  }
  if (report.conclusion == Conclusion::nothing_checked) {
    suites.add(
        {"assay", "something was checked", "error", "incomplete", report.counts, report.counts});
  }
  return suites.to_xml(report.title);
}

}  // namespace assay
