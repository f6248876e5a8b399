#include "harness/emulation/x86/trials/bochs.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "harness/emulation/x86/error.h"
#include "harness/suites/testing.h"

extern "C" const char assay_trial_rom[], assay_trial_rom_end[];

namespace assay::x86 {
namespace {

namespace fs = std::filesystem;

constexpr int kTrialsInOneRun = 16384;

void write_machine(const fs::path& folder, const Bochs& bochs) {
  std::string rom(assay_trial_rom, assay_trial_rom_end);
  rom.resize(0xfff0);
  rom.append("\xea\x00\x00\x00\xf0", 5).resize(0x10000);  // A reset starts here: jmp f000:0000.
  std::ofstream(folder / "rom") << rom;
  // Never run, but Bochs wants one.
  std::ofstream(folder / "video") << std::string("\x55\xaa\x01").append(509, '\0');
  std::ofstream(folder / "commands") << "continue\n";
  // The slowest clock spends the fewest instructions waiting for the disk.
  std::ofstream(folder / "machine") << fmt::format(R"(cpu: {}, ips=1000000, reset_on_triple_fault=0
memory: guest=32, host=32
romimage: file=rom
vgaromimage: file=video
ata0-master: type=disk, path=disk, mode=flat
display_library: term
speaker: enabled=0
sound: driver=dummy
log: log
panic: action=fatal
error: action=ignore
)",
                                                   bochs.cpu);
}

// As the ROM expects them on the disk.
template <class Move>
void for_each_part(Trial& trial, Move move) {
  move(reinterpret_cast<char*>(&trial.state), sizeof trial.state);
  if (trial.state.level == LEVEL_TILES)
    move(reinterpret_cast<char*>(&trial.tiles), sizeof trial.tiles);
}

void start(const fs::path& folder, const Bochs& bochs) {
  const std::string command = fmt::format(
      "cd '{}' && TERM=dumb timeout 600 '{}' -q -f machine -rc commands </dev/null >output 2>&1",
      folder.string(), bochs.program);
  const int status = std::system(command.c_str());
  std::ostringstream said;
  said << std::ifstream(folder / "output").rdbuf();
  if (said.str().find("shutdown requested") == std::string::npos) {
    throw Error(
        fmt::format("{} stopped early, with status {}:\n{}", bochs.program, status, said.str()));
  }
}

}  // namespace

void run_on_bochs(const Bochs& bochs, int count, const std::function<Trial(int)>& make,
                  const std::function<void(int, const Trial&)>& take) {
  for (int first = 0; first < count; first += kTrialsInOneRun) {
    const int end = std::min(count, first + kTrialsInOneRun);
    const ScratchFolder scratch;
    const fs::path folder = scratch.path(".");
    write_machine(folder, bochs);
    const fs::path disk = folder / "disk";
    {
      std::ofstream out(disk);
      for (int i = first; i < end; ++i) {
        Trial trial = make(i);
        for_each_part(trial, [&out](char* bytes, std::streamsize size) { out.write(bytes, size); });
      }
    }
    // The zeros that fill the last cylinders read as LEVEL_END.
    constexpr std::uintmax_t kCylinderBytes = 16 * 63 * 512;
    fs::resize_file(disk, (fs::file_size(disk) / kCylinderBytes + 2) * kCylinderBytes);
    start(folder, bochs);

    std::ifstream in(disk);
    Trial trial{};
    for (int i = first; i < end; ++i) {
      for_each_part(trial, [&in](char* bytes, std::streamsize size) { in.read(bytes, size); });
      take(i, trial);
    }
  }
}

}  // namespace assay::x86
