// A run checks one build, though it starts its workers again and again.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>

namespace assay {

// For any thread.
class BuildWatch {
 public:
  // Of a file that a worker takes code from. False for a system library, and for what the run
  // itself made: a JIT compiler may write over that for the next problem.
  bool is_part(const std::string& file) const;

  // For each such file of a worker that has just started. Throws Unavailable where an earlier
  // worker had another.
  void require_unchanged(const std::string& file);

 private:
  using Time = std::filesystem::file_time_type;
  struct Version {
    Time written;
    std::string digest;  // "" for a file so large that its date must do.
  };

  const Time started_ = Time::clock::now();
  std::mutex mutex_;
  std::map<std::string, Version> versions_;
};

}  // namespace assay
