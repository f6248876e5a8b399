// YAML as a tree that remembers its lines. yaml-cpp only scans: its own tree ignores merge keys,
// keeps duplicate keys and has no limits.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/ops/value.h"

namespace assay {

struct Node;
using NodePointer = std::shared_ptr<const Node>;  // An alias shares its anchor's node.

struct Entry {
  std::string key;
  NodePointer value;
  Location location;  // Of the key.
};

struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;
  std::vector<NodePointer> items;
  std::vector<Entry> entries;  // With merge keys resolved.
  Location location;
  bool anchored = false;

  // With aliases expanded.
  Index weight = 1;
  int depth = 1;

  const Entry* find(std::string_view key) const;
};

// `origin` is the file with line 1, or an option with line 0. Throws InputError.
NodePointer parse_yaml(const std::string& text, const Location& origin);

// Throws InputError for an empty value anywhere in the node. `key` is for that message.
Value to_value(const Node& node, std::string_view key);

// The entry's text, which must be a single value.
const std::string& scalar_text(const Entry& entry);

// The items of a list; a lone value stands for a list of one, and an empty one for none.
std::vector<NodePointer> items_of(const NodePointer& node);

[[noreturn]] void reject_key(const Entry& entry, const std::vector<std::string_view>& known);

// Throws unless the node is a map whose keys are all known. `what` names it, with an example.
void expect_map(const Node& node, std::string_view what,
                const std::vector<std::string_view>& known);

}  // namespace assay
