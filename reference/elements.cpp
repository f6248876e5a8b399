#include "reference/elements.h"

#include <mutex>
#include <vector>

namespace assay::reference {
namespace {

const float* table_of(DataType type) {
  static std::vector<std::vector<float>> tables(data_types().size());
  static std::vector<std::once_flag> built(tables.size());
  const auto index = static_cast<std::size_t>(type);
  std::call_once(built[index], [&] {
    for (std::uint32_t code = 0; code < 1U << (8 * size_of(type)); ++code) {
      tables[index].push_back(static_cast<float>(decode(type, code % (1U << bits_of(type)))));
    }
  });
  return tables[index].data();
}

}  // namespace

Decoder::Decoder(DataType type)
    : table_(size_of(type) < 4 ? table_of(type) : nullptr), integer_(!is_float(type)) {}

void MemoryElements::read(std::span<const Index> offsets, double* values) const {
  if (bits_of(type_) == 4) {
    for (const Index offset : offsets) *values++ = decode_(code(offset));
    return;
  }
  with_code_type(type_, [&]<class Code>(Code) {
    for (const Index offset : offsets) *values++ = decode_(static_cast<const Code*>(data_)[offset]);
  });
}

}  // namespace assay::reference
