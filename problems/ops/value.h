// A tree of scalars, lists and maps. Problems are parsed from one and printed to one, so that this
// layer needs neither a YAML nor a JSON library.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

struct Value {
  // Parsing goes by a scalar's text alone; the three scalar kinds only say how it prints.
  enum class Kind { text, number, boolean, list, map };

  Kind kind = Kind::map;
  std::string text;               // Of a scalar.
  std::vector<Value> items;       // Of a list, or the values of a map.
  std::vector<std::string> keys;  // Of a map, in order.

  static Value of_text(std::string_view text);
  static Value of_integer(Index number);
  static Value of_real(float number);  // The shortest text that reads back as the same f32.
  static Value of_boolean(bool truth);
  static Value of_list(std::vector<Value> items);
  static Value of_integers(const Dims& numbers);

  bool is_scalar() const { return kind != Kind::list && kind != Kind::map; }

  const Value* find(std::string_view key) const;
  Value& set(std::string_view key, Value value);  // Replaces or appends; returns this map.
  void erase(std::string_view key);

  bool operator==(const Value&) const = default;
};

// One line of YAML in flow style, with text quoted where YAML would read it as anything else.
std::string to_flow(const Value& value);

// Reads flow-style YAML without anchors or tags, and so JSON too. Throws std::invalid_argument.
Value parse_flow(std::string_view text);

}  // namespace assay
