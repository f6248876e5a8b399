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

// An expectation is each fill in turn: the fill, then its answers. Each list is led by its length.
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
                 const Contract& contract, std::span<const std::byte> expectation)
    : problem_(problem), specs_(specs), source_(source), contract_(contract) {
  if (!changes_arithmetic(contract)) unread_ = expectation;
}

DataSet Answers::data(const Round& round) {
  if (round.fill != Fill::file) {
    return folded(generate(problem_, specs_, round.fill, source_.seed, contract_), problem_, specs_,
                  round.folds, round.keeps != Keeps::nothing);
  }
  if (!file_data_) file_data_ = read_data_set(problem_, specs_, source_.file);
  file_data_->assumptions.contract = contract_;
  return *file_data_;
}

std::vector<Answer> Answers::evaluate(const Round& round, const DataSet& data) const {
  const reference::Reference definition(problem_, data.elements(), data.assumptions);
  const std::uint64_t key = random_bits(~source_.seed, static_cast<std::uint64_t>(round.fill));
  std::vector<Answer> answers;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].access == Access::read) continue;
    Answer& answer = answers.emplace_back();
    // All of a bias gradient costs one pass over a tensor, which one fill can afford.
    const View& view = specs_[i].view;
    const bool whole = i != kResult && (round.fill == Fill::exact ||
                                        round.samples == element_count(specs_[kResult].view));
    answer.positions =
        i == kResult && round.judges_by_core()
            ? core_positions(round.folds)
            : sample_positions(view.shape, whole ? element_count(view) : round.samples, key);
    answer.expected = definition.evaluate(i, answer.positions);
  }
  return answers;
}

RoundAnswers Answers::of(const Round& round, const DataSet& data) {
  if (round.fill == Fill::file && file_answers_) return file_answers_;
  std::vector<Answer> answers;
  // The expectation may hold rounds that this plan's contract leaves out.
  for (bool found = unread_.empty(); !found;) {
    found = take<Fill>(unread_).at(0) == round.fill;
    answers.clear();
    for (const TensorSpec& spec : specs_) {
      if (spec.access == Access::read) continue;
      answers.push_back({take<Index>(unread_), take<reference::Expected>(unread_)});
    }
  }
  auto shared = std::make_shared<const std::vector<Answer>>(answers.empty() ? evaluate(round, data)
                                                                            : std::move(answers));
  if (round.fill == Fill::file) file_answers_ = shared;
  return shared;
}

}  // namespace assay::checking

namespace assay {

Expectation expect(const Problem& problem, const DataSource& source) {
  const Signature specs = signature(problem);
  checking::Answers answers(problem, specs, source);
  Expectation bytes;
  for (const checking::Round& round :
       checking::rounds_for(problem, specs, {!source.file.empty()})) {
    checking::append(bytes, std::vector{round.fill});
    const checking::RoundAnswers of_round = answers.of(round, answers.data(round));
    for (const checking::Answer& answer : *of_round) {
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
  const checking::Round round =
      checking::rounds_for(problem, specs, {!source.file.empty()}).front();
  const checking::DataSet data = answers.data(round);

  std::vector<StoredTensor> outputs;
  if (round.samples == element_count(specs[kResult].view)) {
    const checking::RoundAnswers of_round = answers.of(round, data);
    auto answer = of_round->begin();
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
