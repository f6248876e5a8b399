// Turns Ctrl-C into an exception, so that a run ends through its destructors: workers are killed,
// and what has finished is summed up.
#pragma once

#include <exception>

namespace assay {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// Catches SIGINT, SIGTERM and SIGHUP. A second one of a kind ends the process at once.
void catch_interrupts();

int interrupt_signal();  // 0 until one has come.
void throw_if_interrupted();

// Lets Ctrl-C end `work` early. interrupt_signal() still tells of it afterwards.
template <class Work>
void until_interrupted(Work work) {
  try {
    work();
  } catch (const Interrupted&) {
    return;
  }
}

}  // namespace assay
