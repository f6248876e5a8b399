// A plain f32 matrix product for program_test.cpp, which misbehaves as its row count asks.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/plugin.h"

namespace {

enum Rows {
  kCrashes = 13,
  kHangs,
  kIsWrong,
  kDeclines,
  kExits,
  kChatters,
  kOverReads,
  kForks,
  kForksAndIsWrong,
  kLeavesAChild,
  kHoards,
  kChildHoards,
  kChildrenShare
};

struct Plan {
  const AssayProblem* problem;
  bool wrong, crashes, sleeps;
};

AssayStatus start(const AssaySettings* settings, AssayStartInfo* info, AssayText* message) {
  const char* version = std::getenv("TEST_PLUGIN_VERSION");
  std::snprintf(info->version.text, ASSAY_TEXT_SIZE, "%s", version != nullptr ? version : "1.0");
  info->emulated = std::getenv("TEST_PLUGIN_EMULATED") != nullptr ? 1 : 0;
  std::strcpy(message->text, "it is plain C++");
  return std::string_view(settings->isa) == "portable" ? ASSAY_OK : ASSAY_DECLINED;
}

AssayStatus create(const AssayProblem* problem, const AssayOptions* options, AssayPlanInfo* info,
                   AssayText* message) {
  const int64_t rows = problem->tensors[0]->shape[1];
  std::strcpy(message->text, "sixteen rows");
  if (rows == kDeclines) return ASSAY_DECLINED;
  if (rows > 0 && std::getenv("TEST_PLUGIN_ONLY_EMPTY") != nullptr) return ASSAY_DECLINED;
  if (const char* library = std::getenv("TEST_PLUGIN_OPENS")) dlopen(library, RTLD_NOW);
  if (const char* more = std::getenv("TEST_PLUGIN_GROWS_BY")) {
    std::ofstream("mine.so", std::ios::app) << more;
    utime("mine.so", nullptr);
  }
  const std::string_view schedule =
      std::getenv("TEST_PLUGIN_WRONG") != nullptr ? "wrong" : options->schedule;
  info->plan =
      new Plan{.problem = problem,
               .wrong = rows == kIsWrong || rows == kForksAndIsWrong || schedule == "wrong",
               .crashes = rows == kCrashes || schedule == "crashing",
               .sleeps = schedule == "sleeping"};
  std::strcpy(info->impl.text, "triple-loop");
  if (std::getenv("TEST_PLUGIN_CRASHES") != nullptr) std::abort();
  return ASSAY_OK;
}

// Any children only share the memory.
void hoard(std::size_t bytes, int children = 0, bool holds = false) {
  const std::vector<char> memory(bytes, 1);  // Zeros may be left to the system, untouched.
  asm volatile("" : : "r"(memory.data()) : "memory");  // Or clang drops the stores.
  if (holds) pause();
  for (int child = 0; child < children; ++child) {
    if (fork() == 0) _exit(usleep(100'000));
  }
  for (int child = 0; child < children; ++child) wait(nullptr);
}

AssayStatus run(void* opaque, const AssayCall* call, AssayText* /*message*/) {
  const Plan& plan = *static_cast<const Plan*>(opaque);
  const int64_t* shape = plan.problem->tensors[2]->shape;
  const int64_t m = shape[1], n = shape[2], k = plan.problem->tensors[0]->shape[2];
  const auto* a = static_cast<const float*>(call->tensors[0]);
  const auto* b = static_cast<const float*>(call->tensors[1]);
  auto* c = static_cast<float*>(call->tensors[2]);

  if (plan.crashes) std::abort();
  if (plan.sleeps) usleep(50'000);
  if (m == kExits && std::getenv("TEST_PLUGIN_RUNS_EXIT_HANDLERS") != nullptr) std::exit(0);
  if (m == kExits) _exit(0);
  if (m == kChatters) std::puts("chatter");
  if (m == kOverReads) c[0] = static_cast<const volatile float*>(a)[m * k];
  if (m == kForks || m == kForksAndIsWrong) fork();
  if (m == kHoards) hoard(std::size_t{400} << 20);
  if (m == kChildHoards && fork() == 0) hoard(std::size_t{400} << 20, 0, true);
  if (m == kChildHoards) wait(nullptr);
  if (static bool has_shared = false; m == kChildrenShare && !std::exchange(has_shared, true))
    hoard(std::size_t{64} << 20, 8);
  if (m == kHangs || (m == kLeavesAChild && fork() == 0))
    std::fprintf(stderr, "hanging in %d\n", getpid());
  while (m == kHangs || m == kLeavesAChild) pause();

  for (int64_t at = 0; at < m * n; ++at) {
    c[at] = plan.wrong && at == 1 ? 1 : 0;
    for (int64_t depth = 0; depth < k; ++depth)
      c[at] += a[at / n * k + depth] * b[depth * n + at % n];
  }
  return ASSAY_OK;
}

void destroy(void* plan) { delete static_cast<Plan*>(plan); }

AssayStatus schedules(const AssayProblem* /*problem*/, const AssayOptions* /*options*/,
                      AssayScheduleSink sink, void* context, AssayText* /*message*/) {
  if (std::getenv("TEST_PLUGIN_SOUND") != nullptr) {
    sink(context, "right");
    return ASSAY_OK;
  }
  if (std::getenv("TEST_PLUGIN_SLEEPY") != nullptr) {
    for (const char* schedule : {"sleeping", "crashing", "right"}) sink(context, schedule);
    return ASSAY_OK;
  }
  for (const char* schedule : {"wrong", "crashing", "right"}) sink(context, schedule);
  return ASSAY_OK;
}

}  // namespace

const AssayBackend* assay_backend() {
  const bool from_the_future = std::getenv("TEST_PLUGIN_NEWER") != nullptr;
  static const AssayBackend backend = {.size = sizeof backend,
                                       .abi_version = from_the_future ? 99U : ASSAY_ABI_VERSION,
                                       .name = "triple_loop",
                                       .start = start,
                                       .create = create,
                                       .run = run,
                                       .destroy = destroy,
                                       .schedules = schedules};
  return &backend;
}
