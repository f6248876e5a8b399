// A crash's backtrace. The dying worker only notes where each frame lies; the supervisor, whose
// memory is sound, has binutils' addr2line name them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace assay {

// Plain bytes, for the page that the two share.
struct RawBacktrace {
  struct Frame {
    std::uintptr_t address;      // As in the file.
    std::uint16_t file, symbol;  // Places in `names`. Generated code has neither.
  };
  int count;
  std::array<Frame, 24> frames;
  std::array<char, 2560> names;  // It opens with an empty one.
};

// For a signal handler. It stops where the harness called the backend. The first call loads the
// unwinder, so make one beforehand.
void capture_backtrace(RawBacktrace& backtrace);

// "tail(float*) at kernel.cpp:12 (mine.so)", or without debug information
// "tail(float*) (mine.so+0x11f0)". Innermost
// first, with a line for each inlined function too.
std::vector<std::string> symbolise(const RawBacktrace& backtrace);

// The first few frames, on one line: "in ..., called from ...".
std::string summarise_backtrace(const std::vector<std::string>& frames);

}  // namespace assay
