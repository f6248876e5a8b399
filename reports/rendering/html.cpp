// The page is a fixed template (reports/page) and the report as JSON, which its script lays out.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <unordered_map>

#include "reports/page/page.h"
#include "reports/rendering/escaping.h"
#include "reports/rendering/formats.h"

namespace assay {
namespace {

constexpr std::array kTones = {"plain", "good", "bad", "warning", "faint"};
constexpr std::array kKinds = {"text", "number", "key", "badge", "tile", "command", "tags"};

// With no '<' in it, no text can end the script element that holds the data.
std::string json_text(std::string_view text) {
  std::string result = "\"";
  for (const char character : without_controls(text, true)) {
    if (character == '"' || character == '\\') result += '\\';
    result += character == '<' ? "\\u003c" : character == '\n' ? "\\n" : std::string(1, character);
  }
  return result + '"';
}

template <class List, class Write>
std::string json_list(const List& list, Write write) {
  std::string text = "[";
  for (const auto& item : list) text.append(text.size() > 1 ? "," : "").append(write(item));
  return text + ']';
}

// Most cells repeat, so a row holds places in one list of distinct cells.
class CellPool {
 public:
  std::string place(const Cell& cell) {
    const bool has_number = cell.number && std::isfinite(*cell.number);
    std::string key = has_number ? fmt::format("{:.6g}", *cell.number) : "null";
    const std::size_t number_end = key.size();
    key.append(1, static_cast<char>(cell.tone)).append(cell.text);
    const auto [entry, is_new] = places_.try_emplace(std::move(key), places_.size());
    if (is_new) {
      json_ += fmt::format("{}[{},{},{}]", json_.empty() ? "" : ",", json_text(cell.text),
                           entry->first.substr(0, number_end), static_cast<int>(cell.tone));
    }
    return std::to_string(entry->second);
  }

  const std::string& json() const { return json_; }

 private:
  std::unordered_map<std::string, std::size_t> places_;
  std::string json_;
};

std::string section_json(const Section& section, CellPool& pool) {
  const auto heading = [](const Heading& column) {
    return fmt::format(R"({{"title":{},"kind":"{}"}})", json_text(column.title),
                       kKinds.at(static_cast<std::size_t>(column.kind)));
  };
  const auto row = [&pool](const std::vector<Cell>& cells) {
    return json_list(cells, [&pool](const Cell& cell) { return pool.place(cell); });
  };
  return fmt::format(R"({{"id":{},"title":{},"note":{},"columns":{},"rows":{}}})",
                     json_text(section.id), json_text(section.title), json_text(section.note),
                     json_list(section.columns, heading), json_list(section.rows, row));
}

std::string data_json(const Report& report) {
  CellPool pool;
  const std::string sections = json_list(
      report.sections, [&pool](const Section& section) { return section_json(section, pool); });
  const std::string peaks = json_list(report.peaks, [](const Peak& peak) {
    return fmt::format(R"({{"label":{},"gflops":{},"gbytes":{}}})",
                       json_text(fmt::format("{} {}t", peak.isa, peak.threads)),
                       peak.flops_per_s * 1e-9, peak.bytes_per_s * 1e-9);
  });
  return fmt::format(R"({{"tones":{},"peaks":{},"sections":{},"cells":[{}]}})",
                     json_list(kTones, json_text), peaks, sections, pool.json());
}

// Plain HTML, so that the verdict shows even where scripts are blocked.
std::string opening(const Report& report) {
  const Conclusion conclusion = report.conclusion;
  const char* tone = conclusion == Conclusion::passed      ? "good"
                     : conclusion <= Conclusion::regressed ? "bad"
                                                           : "warning";
  std::string text = fmt::format(
      "<header class=\"{}\"><p class=\"title\">{}</p><h1><span id=\"verdict\">{}</span> "
      "<small>{}</small></h1>"
      "<p class=\"note\">{}</p><ul id=\"findings\">",
      tone, escape_xml(report.title), name(conclusion), escape_xml(report.counts),
      escape_xml(report.conditions));
  for (const Finding& finding : report.findings) {
    text += fmt::format("<li class=\"{}\"><a href=\"#{}\">{}</a></li>",
                        kTones.at(static_cast<std::size_t>(finding.tone)), finding.section,
                        escape_xml(finding.text));
  }
  return text + "</ul></header>";
}

}  // namespace

std::string to_html(const Report& report) {
  std::string html;
  std::string_view rest = page_template();
  const auto fill = [&](std::string_view slot, const std::string& text) {
    const std::size_t at = rest.find(slot);
    html.append(rest.substr(0, at)).append(text);
    rest.remove_prefix(at + slot.size());
  };
  fill("{{title}}", fmt::format("{}: {}", escape_xml(report.title), name(report.conclusion)));
  fill("{{opening}}", opening(report));
  fill("{{data}}", data_json(report));
  return html.append(rest);
}

}  // namespace assay
