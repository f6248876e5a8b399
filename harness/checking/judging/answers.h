// The data of each round and the reference's answers to it: read from an Expectation where one was
// computed beforehand, and otherwise evaluated when first needed.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "harness/checking/expectation.h"
#include "harness/checking/regime.h"
#include "reference/bounds/epilogue.h"

namespace assay::checking {

// For one output.
struct Answer {
  std::vector<Index> positions;  // In order.
  std::vector<reference::Expected> expected;
};

class Answers {
 public:
  // `behaviours` has the plan's AssayBehaviour bits. They widen the intervals, so an expectation,
  // which is computed without them, is then of no use. The arguments must outlive this.
  Answers(const Problem& problem, const Signature& specs, const DataSource& source,
          std::uint32_t behaviours = 0, std::span<const std::byte> expectation = {});

  DataSet data(Fill fill);

  // One for each output, in the signature's order. Valid until the call after the next.
  const std::vector<Answer>& of(const Round& round, const DataSet& data);

 private:
  const Problem& problem_;
  const Signature& specs_;
  const DataSource& source_;
  std::uint32_t behaviours_;
  std::span<const std::byte> unread_;
  std::optional<DataSet> file_data_;
  std::map<Fill, std::vector<Answer>> known_;
  Fill latest_ = Fill::exact;
};

}  // namespace assay::checking
