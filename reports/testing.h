// Records and runs for tests.
#pragma once

#include <string>
#include <vector>

#include "reports/records/merging.h"
#include "reports/summaries/statistics.h"

namespace assay {

inline Record gemm_record(const std::string& name, Status status = Status::pass) {
  Record record{.suite = "net", .name = name, .backend = "cpu", .isa = "avx2", .status = status};
  record.problem.set("op", Value::of_text("gemm")).set("dtype", Value::of_text("f32"));
  for (const char* key : {"m", "n", "k"}) record.problem.set(key, Value::of_integer(8));
  return record;
}

inline Record timed_record(const std::string& name, const std::vector<double>& samples) {
  Record record = gemm_record(name);
  const Estimate time = estimate_median(samples);
  record.timing = {.samples_s = samples,
                   .median_s = time.median,
                   .low_s = time.low,
                   .high_s = time.high,
                   .flops = 2e9,
                   .bytes = 1e6};
  return record;
}

inline Record with_field(Record record, const char* key, const std::string& text) {
  record.problem.set(key, Value::of_text(text));
  return record;
}

inline Record peer_record(Record record, const std::string& backend) {
  record.backend = backend;
  record.peer = true;
  return record;
}

inline Run run_of(std::vector<Record> records) {
  return {.header = {.kind = "bench", .machine = {.cpu = "Some CPU"}},
          .paths = {"run.jsonl"},
          .records = std::move(records)};
}

}  // namespace assay
