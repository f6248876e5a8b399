#include "harness/timing/peaks.h"

#include <algorithm>
#include <array>
#include <barrier>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "harness/timing/cache.h"
#include "harness/timing/stopwatch.h"

namespace assay {
namespace {

// Each loop returns the number of operations that it made. Assembly keeps the figure the same
// whatever the compiler and its options.
constexpr int kSteps = 20000;

#if defined(__x86_64__)

// Enough to cover a latency of five on two pipes, and few enough for sixteen registers.
constexpr int kChains = 12;

double plain_multiply_adds() {
  using Vector = float __attribute__((vector_size(16)));
  volatile float zero = 0;
  const Vector factor = Vector{} + zero;
  std::array<Vector, kChains> sums{};
  for (Vector& sum : sums) sum += zero;
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) zero = sum[0] + sum[1] + sum[2] + sum[3];
  return 2.0 * 4 * kChains * kSteps;
}

#define ASSAY_MULTIPLY_ADD_LOOP(vector)                                                       \
  int steps = kSteps;                                                                         \
  asm volatile(                                                                               \
      "vzeroall\n"                                                                            \
      "1:\n"                                                                                  \
      ".irp chain,0,1,2,3,4,5,6,7,8,9,10,11\n"                                                \
      "vfmadd231ps %%" vector "14, %%" vector "15, %%" vector                                 \
      "\\chain\n"                                                                             \
      ".endr\n"                                                                               \
      "dec %0\n"                                                                              \
      "jnz 1b\n"                                                                              \
      "vzeroupper"                                                                            \
      : "+r"(steps)                                                                           \
      :                                                                                       \
      : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

double multiply_adds_256() {
  ASSAY_MULTIPLY_ADD_LOOP("ymm");
  return 2.0 * 8 * kChains * kSteps;
}

double multiply_adds_512() {
  ASSAY_MULTIPLY_ADD_LOOP("zmm");
  return 2.0 * 16 * kChains * kSteps;
}

auto* multiply_adds_for(std::string_view isa) {
  if (__builtin_cpu_supports("avx512f") && (isa.starts_with("avx512") || isa.starts_with("avx10")))
    return multiply_adds_512;
  const bool fuses = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return fuses ? multiply_adds_256 : plain_multiply_adds;
}

#else

// 24 chains cover a latency of four on six pipes.
double multiply_adds_128() {
  int steps = kSteps;
  asm volatile(
      ".irp chain,0,1,2,3,4,5,6,7,8,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "movi v\\chain\\().4s, #0\n"
      ".endr\n"
      "1:\n"
      ".irp chain,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "fmla v\\chain\\().4s, v8.4s, v8.4s\n"
      ".endr\n"
      "subs %w0, %w0, #1\n"
      "b.ne 1b"
      : "+r"(steps)
      :
      : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v16", "v17", "v18", "v19",
        "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
  return 2.0 * 4 * 24 * kSteps;
}

auto* multiply_adds_for(std::string_view /*isa*/) { return multiply_adds_128; }

#endif

// All threads repeat `piece` through each of several short trials, and the best trial counts:
// anything else that the machine does can only slow one down. A piece returns its amount of work.
double best_rate(int threads, int trials, double trial_s,
                 const std::function<double(int thread)>& piece) {
  struct Share {
    double start = 0, end = 0, work = 0;
  };
  std::vector<std::vector<Share>> shares(trials, std::vector<Share>(threads));
  std::barrier<> line(threads);
  const Stopwatch clock;

  // A thread that fails, or never starts, leaves the barrier so that the others can finish.
  std::vector<std::exception_ptr> errors(threads);
  const auto or_leave = [&](int thread, const auto& action) {
    try {
      action();
    } catch (...) {
      errors[thread] = std::current_exception();
      line.arrive_and_drop();
    }
  };
  const auto take_part = [&](int thread) {
    or_leave(thread, [&] {
      for (auto& trial : shares) {
        line.arrive_and_wait();
        Share share{.start = clock.seconds()};
        do {
          share.work += piece(thread);
          share.end = clock.seconds();
        } while (share.end < share.start + trial_s);
        trial[thread] = share;
      }
    });
  };
  {
    std::vector<std::jthread> team;
    for (int thread = 0; thread < threads; ++thread)
      or_leave(thread, [&] { team.emplace_back(take_part, thread); });
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  double best = 0;
  for (const auto& trial : shares) {
    Share whole = {.start = trial.front().start};
    for (const Share& share : trial) {
      whole = {std::min(whole.start, share.start), std::max(whole.end, share.end),
               whole.work + share.work};
    }
    best = std::max(best, whole.work / (whole.end - whole.start));
  }
  return best;
}

}  // namespace

double measure_arithmetic_peak(std::string_view isa, int threads, int trials) {
  const auto piece = multiply_adds_for(isa);
  return best_rate(threads, trials, 0.004, [piece](int) { return piece(); });
}

double measure_memory_peak(int threads) {
  constexpr Index kPieceBytes = 256 << 10, kLineBytes = 64;
  const Index pieces = ceil_div(bytes_beyond_caches(threads) / threads, kPieceBytes);

  struct alignas(kLineBytes) Region {
    std::vector<unsigned char> bytes;
    Index next = 0;
  };
  std::vector<Region> regions(threads);
  const auto rate_of = [&](Index streams) {
    return best_rate(threads, 6, 0.008, [&](int thread) {
      Region& region = regions[thread];
      // The reader's own first touch puts the pages on its memory node. It spoils one trial.
      if (region.bytes.empty()) region.bytes.assign(pieces * kPieceBytes, 1);
      // One load fetches a whole line, and some cores keep more in flight with more streams.
      const Index stream_bytes = pieces * kPieceBytes / streams, step = kPieceBytes / streams;
      const volatile unsigned char* start = region.bytes.data() + region.next++ % pieces * step;
      for (Index at = 0; at < step; at += kLineBytes) {
        for (Index stream = 0; stream < streams; ++stream) (void)start[stream * stream_bytes + at];
      }
      return static_cast<double>(kPieceBytes);
    });
  };
  return std::max(rate_of(8), rate_of(2));
}

}  // namespace assay
