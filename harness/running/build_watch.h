// A run checks one build, though it starts its workers again and again.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>

namespace assay {

class BuildWatch {
 public:
  // For each file that a worker takes code from. Throws Unavailable where it has been written since
  // an earlier call. False for a system library, and for what the run itself made: a JIT compiler
  // may write over that for the next problem. For any thread.
  bool admit(const std::string& file);

 private:
  using Time = std::filesystem::file_time_type;

  const Time started_ = Time::clock::now();
  std::mutex mutex_;
  std::map<std::string, Time> written_;
};

}  // namespace assay
