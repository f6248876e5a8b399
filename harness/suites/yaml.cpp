#include "harness/suites/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "harness/suites/suite_limits.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using Kind = Node::Kind;

Location at_line(const Location& origin, int lines_before) {
  return {origin.file, origin.line == 0 ? 0 : origin.line + std::max(lines_before, 0)};
}

InputError too_deep(const Location& location) {
  return {location, fmt::format("lists and maps are past the nesting limit of {}; check the "
                                "brackets and the indentation",
                                kNestingLimit)};
}

// The scanner holds all of a bracketed value in memory before it reports any of it, so that size
// is bounded beforehand. Brackets in quotes and comments count too: the margin is wide.
void check_brackets(std::string_view text, const Location& origin) {
  int lines = 0;
  Index depth = 0, values = 0;
  for (const char c : text) {
    if (c == '\n') ++lines;
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    values = depth == 0 ? 0 : values + (c == ',' || c == '[' || c == '{' ? 1 : 0);
    if (depth > 1000 * kNestingLimit) throw too_deep(at_line(origin, lines));
    if (values <= kBracketedValuesLimit) continue;
    throw InputError(at_line(origin, lines),
                     fmt::format("one pair of brackets holds more than the limit of {} values; "
                                 "write one problem a line, each after '- '",
                                 kBracketedValuesLimit));
  }
}

// A map's own keys win over merged ones, and an earlier merged map over a later one.
void resolve_entries(Node& map) {
  std::map<std::string, int> lines;
  std::vector<NodePointer> merged;
  for (std::size_t i = 0; i + 1 < map.items.size(); i += 2) {
    const Node& key = *map.items[i];
    if (key.kind != Kind::scalar) {
      throw InputError(key.location,
                       "a key is missing here; write 'key: value', and look for a "
                       "doubled comma or brace");
    }
    if (key.text == "<<") {
      for (const NodePointer& source : items_of(map.items[i + 1])) merged.push_back(source);
      continue;
    }
    const auto [first, is_new] = lines.emplace(key.text, key.location.line);
    if (!is_new) {
      const std::string where = first->second > 0 ? fmt::format(" on line {}", first->second) : "";
      throw InputError(key.location, fmt::format("duplicate key '{}', first given{}; keep one",
                                                 key.text, where.empty() ? " earlier" : where));
    }
    map.entries.push_back({key.text, map.items[i + 1], key.location});
  }
  for (const NodePointer& source : merged) {
    if (source->kind != Kind::map) {
      throw InputError(map.location, "'<<' merges maps only; give it an alias such as *common");
    }
    for (const Entry& entry : source->entries) {
      if (lines.emplace(entry.key, 0).second) map.entries.push_back(entry);
    }
  }
  map.items = {};
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Location origin) : origin_(std::move(origin)) {}

  NodePointer take_document() { return std::move(document_); }

  void OnDocumentStart(const YAML::Mark&) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Kind::null, mark, anchor);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                const std::string& text) override {
    constexpr Index kBytesPerValue = 64;
    Node& node = open(Kind::scalar, mark, anchor);
    node.text = text;
    node.weight += std::ssize(text) / kBytesPerValue;
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Location location = at_line(origin_, mark.line);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError(location, "an alias inside its own anchor would expand without limit");
    }
    expanded_ += found->second->weight;
    if (expanded_ > kAliasExpansionLimit) {
      throw InputError(location, fmt::format("aliases expand past the limit of {} values; use "
                                             "defaults or matrix for what repeats",
                                             kAliasExpansionLimit));
    }
    attach(found->second);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Kind::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    Node node;
    YAML::anchor_t anchor;
  };

  Node& open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    const Location location = at_line(origin_, mark.line);
    if (std::ssize(open_) >= kNestingLimit) throw too_deep(location);
    open_.push_back(
        {{.kind = kind, .location = location, .anchored = anchor != YAML::NullAnchor}, anchor});
    return open_.back().node;
  }

  void close() {
    OpenNode last = std::move(open_.back());
    open_.pop_back();
    if (last.node.kind == Kind::map) resolve_entries(last.node);
    const auto node = std::make_shared<const Node>(std::move(last.node));
    if (node->anchored) anchors_[last.anchor] = node;
    attach(node);
  }

  void attach(const NodePointer& node) {
    if (open_.empty()) {
      document_ = node;
      return;
    }
    Node& parent = open_.back().node;
    parent.items.push_back(node);
    parent.weight += node->weight;
    parent.depth = std::max(parent.depth, node->depth + 1);
    if (parent.depth > kNestingLimit) throw too_deep(parent.location);
  }

  Location origin_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, NodePointer> anchors_;
  Index expanded_ = 0;
  NodePointer document_;
};

std::string_view syntax_cure(std::string_view message) {
  const auto has = [&](std::string_view part) { return message.find(part) != message.npos; };
  if (has("tab")) return "indent with spaces, not tabs";
  if (has("anchor")) return "define &name above the first *name, or quote text that starts with *";
  if (has("flow")) return "close each { and [ on or above this line, with commas between items";
  return "check the indentation, brackets and quotes on and above this line";
}

// Text pasted from a web page or a chat breaks far from the cause, and looks right.
void blame_pasted_text(std::string_view text, const Location& origin) {
  const std::pair<std::string_view, std::string_view> signs[] = {
      {"```", "``` is Markdown, not YAML; remove those lines"},
      {"\xc2\xa0",
       "this line has a non-breaking space, which YAML reads as a letter; type a plain one"}};
  for (const auto& [sign, message] : signs) {
    const std::size_t at = text.find(sign);
    if (at == std::string_view::npos) continue;
    throw InputError(at_line(origin, std::count(text.begin(), text.begin() + at, '\n')), message);
  }
}

}  // namespace

const Entry* Node::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

NodePointer parse_yaml(const std::string& text, const Location& origin) {
  check_brackets(text, origin);
  std::istringstream stream(text);
  TreeBuilder builder(origin);
  NodePointer root = std::make_shared<const Node>(Node{.location = origin});
  try {
    // At a stray comma the parser reports empty documents for ever.
    constexpr int kMostDocuments = 8;
    YAML::Parser parser(stream);
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      const NodePointer next = builder.take_document();
      const bool is_empty = next->kind == Kind::null;
      if (documents > kMostDocuments || (!is_empty && root->kind != Kind::null)) {
        throw InputError(next->location,
                         "text follows the end of the YAML document; remove it, "
                         "or move it to a file of its own");
      }
      if (!is_empty) root = next;
    }
  } catch (const YAML::Exception& error) {
    blame_pasted_text(text, origin);
    throw InputError(at_line(origin, error.mark.line),
                     fmt::format("malformed YAML ({}); {}", error.msg, syntax_cure(error.msg)));
  }
  return root;
}

Value to_value(const Node& node, std::string_view key) {
  if (node.kind == Kind::null) {
    throw InputError(node.location, fmt::format("{} has an empty value; give one", key));
  }
  if (node.weight > kValueWeightLimit) {
    throw InputError(node.location, fmt::format("{} is past the limit of {} values for one key",
                                                key, kValueWeightLimit));
  }
  if (node.kind == Kind::scalar) return Value::of_text(node.text);
  Value value{node.kind == Kind::list ? Value::Kind::list : Value::Kind::map};
  for (const NodePointer& item : node.items) value.items.push_back(to_value(*item, key));
  for (const Entry& entry : node.entries) {
    if (entry.value->kind == Kind::null) {
      throw InputError(entry.location, fmt::format("'{}' in {} has no value; write 'key: value', "
                                                   "with a space after the colon",
                                                   entry.key, key));
    }
    value.set(entry.key, to_value(*entry.value, key));
  }
  return value;
}

const std::string& scalar_text(const Entry& entry) {
  const Node& node = *entry.value;
  if (node.kind == Kind::scalar && node.text.find('\0') == std::string::npos) return node.text;
  if (node.kind == Kind::null) {
    throw InputError(entry.location, entry.key + " has no value; give one, or remove the key");
  }
  throw InputError(entry.location,
                   fmt::format("{} must be one piece of text; put it in quotes", entry.key));
}

std::vector<NodePointer> items_of(const NodePointer& node) {
  if (node->kind == Kind::list || node->kind == Kind::null) return node->items;
  return {node};
}

void reject_key(const Entry& entry, const std::vector<std::string_view>& known) {
  const auto has = [&](std::string_view part) { return entry.key.find(part) != entry.key.npos; };
  std::string cure = suggestion(entry.key, known);
  if (has(":") || has("=")) {
    cure = "; write 'key: value', with a colon and a space";
  } else if (has("\xc2\xa0")) {
    cure = "; it holds a non-breaking space, so type it again with plain ones";
  } else if (entry.value->kind == Kind::null && cure.empty()) {
    cure = "; if it belongs to the value before it, put that list in [ ]";
  } else if (cure.empty()) {
    cure = "; remove it, or use " + joined(known);
  }
  constexpr std::size_t kShown = 80;
  throw InputError(entry.location,
                   fmt::format("unknown key '{}'{}", entry.key.substr(0, kShown), cure));
}

void expect_map(const Node& node, std::string_view what,
                const std::vector<std::string_view>& known) {
  if (node.kind != Kind::map) throw InputError(node.location, fmt::format("expected {}", what));
  for (const Entry& entry : node.entries) {
    if (std::find(known.begin(), known.end(), entry.key) == known.end()) reject_key(entry, known);
  }
}

}  // namespace assay
