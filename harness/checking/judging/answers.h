// The data of each round and the reference's answers to it: read from an Expectation where one was
// computed beforehand, and otherwise evaluated when needed.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "harness/checking/expectation.h"
#include "harness/checking/regime.h"
#include "reference/bounds/expected.h"

namespace assay::checking {

// For one output.
struct Answer {
  std::vector<Index> positions;  // In order.
  std::vector<reference::Expected> expected;
};

// One for each output, in the signature's order.
using RoundAnswers = std::shared_ptr<const std::vector<Answer>>;

class Answers {
 public:
  // An expectation is computed without a contract, so it is of no use under one that changes the
  // arithmetic. The problem, the signature, the source and the expectation must outlive this.
  Answers(const Problem& problem, const Signature& specs, const DataSource& source,
          const Contract& contract = {}, std::span<const std::byte> expectation = {});

  DataSet data(const Round& round);
  RoundAnswers of(const Round& round, const DataSet& data);

 private:
  std::vector<Answer> evaluate(const Round& round, const DataSet& data) const;

  const Problem& problem_;
  const Signature& specs_;
  const DataSource& source_;
  Contract contract_;
  std::span<const std::byte> unread_;
  std::optional<DataSet> file_data_;
  RoundAnswers file_answers_;
};

}  // namespace assay::checking
