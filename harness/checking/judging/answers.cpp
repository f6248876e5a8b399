#include "harness/checking/judging/answers.h"

#include <cstring>
#include <stdexcept>

#include "assay/plugin.h"
#include "harness/checking/check.h"
#include "harness/checking/data/counter_random.h"
#include "harness/checking/data/data_set_file.h"
#include "harness/checking/judging/sample.h"
#include "reference/bounds/evaluator.h"

namespace assay::checking {
namespace {

// An expectation is the answers of each distinct fill in turn, each list led by its length.
template <class T>
void append(Expectation& bytes, const std::vector<T>& items) {
  const std::size_t count = items.size();
  for (const auto part : {std::as_bytes(std::span(&count, 1)), std::as_bytes(std::span(items))}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
}

template <class T>
std::vector<T> take(std::span<const std::byte>& bytes) {
  std::size_t count = 0;
  if (bytes.size() >= sizeof count) std::memcpy(&count, bytes.data(), sizeof count);
  if (bytes.size() < sizeof count || (bytes.size() - sizeof count) / sizeof(T) < count) {
    throw std::runtime_error("the expectation was not computed for this problem");
  }
  std::vector<T> items(count);
  if (count > 0) std::memcpy(items.data(), bytes.data() + sizeof count, count * sizeof(T));
  bytes = bytes.subspan(sizeof count + count * sizeof(T));
  return items;
}

}  // namespace

Answers::Answers(const Problem& problem, const Signature& specs, const DataSource& source,
                 std::uint32_t behaviours, std::span<const std::byte> expectation)
    : problem_(problem), specs_(specs), source_(source), behaviours_(behaviours) {
  if (behaviours == 0) unread_ = expectation;
}

DataSet Answers::data(Fill fill) {
  if (fill == Fill::file && !file_data_) file_data_ = read_data_set(problem_, specs_, source_.file);
  DataSet data = fill == Fill::file ? *file_data_ : generate(problem_, specs_, fill, source_.seed);
  data.assumptions.flushes_subnormals = (behaviours_ & ASSAY_FLUSHES_SUBNORMALS) != 0;
  data.assumptions.truncates_sums = (behaviours_ & ASSAY_TRUNCATES_SUMS) != 0;
  return data;
}

const std::vector<Answer>& Answers::of(const Round& round, const DataSet& data) {
  std::erase_if(known_, [&](const auto& entry) { return entry.first != latest_; });
  latest_ = round.fill;
  const auto [entry, is_new] = known_.try_emplace(round.fill);
  if (!is_new) return entry->second;

  std::optional<reference::Reference> definition;
  if (unread_.empty()) definition.emplace(problem_, data.elements(), data.assumptions);
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].access == Access::read) continue;
    Answer& answer = entry->second.emplace_back();
    if (!definition) {
      answer.positions = take<Index>(unread_);
      answer.expected = take<reference::Expected>(unread_);
      continue;
    }
    // The bias gradient costs no more than one pass over a tensor, so all of it is evaluated.
    const View& view = specs_[i].view;
    answer.positions =
        sample_positions(view.shape, i == kResult ? round.samples : element_count(view),
                         random_bits(~source_.seed, static_cast<std::uint64_t>(round.fill)));
    answer.expected = definition->evaluate(i, answer.positions);
  }
  return entry->second;
}

}  // namespace assay::checking

namespace assay {

Expectation expect(const Problem& problem, const DataSource& source) {
  const Signature specs = signature(problem);
  checking::Answers answers(problem, specs, source);
  Expectation bytes;
  for (const checking::Round& round : checking::rounds_for(problem, specs, !source.file.empty())) {
    for (const checking::Answer& answer : answers.of(round, answers.data(round.fill))) {
      checking::append(bytes, answer.positions);
      checking::append(bytes, answer.expected);
    }
    if (round.fill == checking::Fill::file) break;  // Its other rounds have the same data.
  }
  return bytes;
}

void dump_inputs(const Problem& problem, const DataSource& source, const std::string& file) {
  const Signature specs = signature(problem);
  checking::Answers answers(problem, specs, source);
  const checking::Round round = checking::rounds_for(problem, specs, !source.file.empty()).front();
  const checking::DataSet data = answers.data(round.fill);

  std::vector<StoredTensor> outputs;
  if (round.samples == element_count(specs[kResult].view)) {
    auto answer = answers.of(round, data).begin();
    for (const TensorSpec& spec : specs) {
      if (spec.access == Access::read) continue;
      StoredTensor stored{spec.name, spec.type, spec.file_shape,
                          std::vector<std::byte>(answer->expected.size() * size_of(spec.type))};
      for (Index i = 0; i < std::ssize(answer->expected); ++i) {
        store(spec.type, stored.bytes.data(), i, answer->expected[i].value);
      }
      outputs.push_back(std::move(stored));
      ++answer;
    }
  }
  checking::write_data_set(problem, specs, data, std::move(outputs), file);
}

}  // namespace assay
