#include "harness/running/system/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace assay {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int number) { caught_signal = number; };
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

int interrupt_signal() { return caught_signal; }

void throw_if_interrupted() {
  if (caught_signal != 0) throw Interrupted();
}

}  // namespace assay
