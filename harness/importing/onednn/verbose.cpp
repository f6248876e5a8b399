// ONEDNN_VERBOSE logs, from release 2.0 on:
//   marker,[vN,][time,][primitive,]exec,engine,kind,implementation,propagation,memory,attributes,
//   auxiliary,descriptor[,milliseconds]
#include <algorithm>

#include "harness/importing/formats.h"
#include "harness/importing/onednn/primitive.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

// Counted from the primitive's kind.
enum Column {
  kKind,
  kImplementation,
  kPropagation,
  kMemory,
  kAttributes,
  kAuxiliary,
  kSizes,
  kTime
};

std::optional<Op> op_of(std::string_view kind) {
  if (kind == "convolution") return Op::conv;
  if (kind == "deconvolution") return Op::deconv;
  if (kind == "inner_product") return Op::ip;
  if (kind == "matmul") return Op::gemm;
  return std::nullopt;
}

std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find(','));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return field;
}

std::optional<Call> find_call(std::string_view line) {
  const std::size_t marker = line.find("_verbose,");
  const std::string_view before = line.substr(0, marker);
  if (marker == line.npos || !(before.ends_with("dnnl") || before.ends_with("onednn"))) return {};
  line.remove_prefix(marker);
  take_field(line);
  std::string_view field = take_field(line);
  if (field.starts_with('v')) field = take_field(line);
  if (field.find_first_of("0123456789") == 0) field = take_field(line);
  if (field == "primitive") field = take_field(line);
  if (field != "exec") return {};
  take_field(line);
  if (!op_of(line.substr(0, line.find(',')))) return {};

  // The time goes, but its comma stays: a line without one may have been cut short.
  std::string_view rest = line;
  for (int column = kKind; column < kTime; ++column) take_field(rest);
  if (contains(rest, "_verbose,")) return Call{"run together"};
  line.remove_suffix(rest.size());
  return Call{.text = std::string(line), .is_closed = line.ends_with(',')};
}

Direction direction_of(const std::string& propagation) {
  if (propagation == "backward_data") return Direction::bwd_data;
  if (propagation == "backward_weights") return Direction::bwd_weights;
  if (propagation == "undef" || propagation.starts_with("forward")) return Direction::fwd;
  throw Malformed("unknown propagation kind " + excerpt(propagation));
}

// argument:type:properties:kind:tag[:strides]:flags, with _ for the first colon before 3.6.
void read_memory(std::string text, Primitive& primitive, std::string& roles) {
  if (text.starts_with("diff_")) text.erase(0, 5);
  const std::string role = text.substr(0, 3);
  if (!is_one_of(role, "src wei bia dst") || text.size() < 4) return;
  const std::vector<std::string> parts = split(text.substr(4), ':');
  if (role == "bia" && parts[0] == "undef") return;
  if (parts.size() < 5) throw Malformed("a memory descriptor is cut short");
  if (parts[2] == "sparse") throw Unsupported("a tensor is sparse");
  if (role == "bia") {
    primitive.bias_type = parts[0];
    const std::size_t mask = text.rfind("_mask");
    if (mask != text.npos) primitive.bias_mask = read_size("the bias mask", text.substr(mask + 5));
    return;
  }
  if (contains(roles, role)) throw Unsupported("a second convolution is fused into this one");
  roles += role;
  Memory& memory = role == "src"   ? primitive.memory.src
                   : role == "wei" ? primitive.memory.wei
                                   : primitive.memory.dst;
  memory = {parts[0], parts[3]};
  if (parts.size() > 5 && parts[4].find_first_of("0123456789") == 0) memory.strides = parts[4];

  // A blocked layout that the library chose is its own business.
  const bool is_blocked = memory.tag.find_first_of("0123456789") != std::string::npos;
  memory.is_chosen = contains(parts[1], "a");
  if (memory.tag.empty() || (is_blocked && memory.is_chosen)) memory.tag = "any";
}

// name:value, with spaces between. Before 2.3: name:'value'; with underscores in the name.
void read_attributes(std::string_view text, Primitive& primitive) {
  std::vector<std::string> items(1);
  bool in_quotes = false;
  for (const char c : text) {
    in_quotes ^= c == '\'';
    if (!in_quotes && (c == ' ' || c == ';')) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  for (std::string& item : items) {
    if (item.empty()) continue;
    if (item.starts_with("attr-")) item.erase(0, 5);
    const std::size_t colon = item.find(':');
    std::string key = item.substr(0, colon),
                value = colon != item.npos ? item.substr(colon + 1) : "1";
    std::replace(key.begin(), key.end(), '_', '-');
    if (key == "zero-points" && value.starts_with('\'')) {
      std::replace(value.begin(), value.end(), '_', '+');
    }
    primitive.attributes[key] = value;
  }
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  const std::vector<std::string> columns = split(lower_case(call), ',');
  if (columns.size() <= kSizes) throw Malformed("the line is cut short, or run into another");
  Primitive primitive{.op = *op_of(columns[kKind]),
                      .direction = direction_of(columns[kPropagation])};
  std::string roles;
  for (const std::string& memory : split(columns[kMemory], ' '))
    read_memory(memory, primitive, roles);
  if (roles.size() != 9) throw Malformed("the line does not describe src, wei and dst");
  read_attributes(columns[kAttributes], primitive);
  if (contains(columns[kAuxiliary], "alg:")) primitive.algorithm = columns[kAuxiliary];

  const std::string& sizes = columns[kSizes];
  if (contains(sizes, "*"))
    throw Unsupported("the log does not give sizes that are set at run time");
  if (contains(sizes, "-")) throw Unsupported("the output size implies a negative pad");

  // A log spells out every size, so a descriptor without its last one was cut short.
  const bool is_convolution = primitive.op == Op::conv || primitive.op == Op::deconv;
  if (is_convolution && columns.size() == kTime && !contains(sizes, "pw")) {
    throw Malformed("the line is cut short, or run into another");
  }
  primitive.descriptor = read_descriptor(primitive.op, sizes);
  collection.add(to_draft(primitive), location);
}

bool looks_cut(std::string_view) { return true; }  // Every logged call has a time.

}  // namespace

LineFormat onednn_verbose_lines() { return {find_call, read_call, looks_cut}; }

}  // namespace assay::importing
