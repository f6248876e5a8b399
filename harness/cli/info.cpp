// assay info: says what this machine and this build can run.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/cli/common_options.h"
#include "harness/importing/formats.h"
#include "harness/running/plugin_files.h"
#include "harness/running/system/machine.h"
#include "reports/page/page.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

struct Survey {
  std::string version, isas, obstacle, device;
  std::string declined;  // A line for each ISA that `cpu` lacks, with the reason.
  bool broken = false;   // At some ISA it failed to start, which is more than declining.
};

void append(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ", ") + item;
}

// Only `cpu` is asked about ISAs that the machine lacks, since only it might emulate them.
Survey survey(const std::string& backend, const RunSettings& settings) {
  Survey found;
  std::vector<std::string> emulated;  // Of `cpu`, which has too many to list.
  for (const std::string& isa : backend == "cpu" ? cpu_isas() : native_isas()) {
    try {
      const BackendInfo info = Runner(settings).start({.backend = backend, .isa = isa});
      found.version = info.version;
      found.device = info.device;
      if (backend == "cpu" && info.emulated) {
        emulated.push_back(isa);
        continue;
      }
      for (const std::string& each : info.isas.empty() ? std::vector{isa} : info.isas) {
        append(found.isas, each + (info.emulated ? " (emulated)" : ""));
      }
      if (!info.isas.empty()) break;
    } catch (const IsaUnavailable& error) {
      if (found.obstacle.empty()) found.obstacle = error.what();
      if (backend == "cpu") found.declined += printable(error.what()) + '\n';
    } catch (const Unavailable& error) {
      found.obstacle =
          (found.isas.empty() ? "" : "at its other ISAs, ") + std::string(error.what());
      found.broken = true;
      if (found.isas.empty()) break;
    }
  }
  if (!emulated.empty()) {
    std::string list;
    for (const std::string& isa : emulated) append(list, isa);
    const bool all = emulated.size() + native_isas().size() == cpu_isas().size();
    found.isas += "; emulated: " + (all ? "all the others" : list);
  }
  return found;
}

void print_machine() {
  const HostDescription machine = this_machine();
  std::string native, absent;
  for (const std::string& isa : cpu_isas()) {
    append(std::count(machine.isas.begin(), machine.isas.end(), isa) > 0 ? native : absent, isa);
  }
  fmt::print("CPU:          {}\n", printable(machine.cpu));
  fmt::print("Resources:    {}, {} of memory\n", counted(machine.cores, "core"),
             format_bytes(static_cast<double>(machine.memory_bytes)));
  fmt::print("System:       {}\n", printable(machine.system));
  fmt::print("Native ISAs:  {}\n", native);
  if (!absent.empty()) fmt::print("Not native:   {}\n", absent);
}

// Adds a row for each backend that is absent, and returns a line for each cure.
std::string what_is_off(const std::string& folder, Table& table) {
  std::map<std::string, std::string> names_by_cure;
  for (const AbsentPlugin& absent : absent_plugins(folder)) {
    table.rows.push_back({printable(absent.name), "not built"});
    append(names_by_cure[absent.cure], absent.name);
  }
  std::string lines;
  for (const auto& [cure, names] : names_by_cure)
    lines += printable(fmt::format("To get {}: {}.", names, cure)) + '\n';
  if (!importing::reads_onnx()) lines += fmt::format("{}.\n", importing::kWithoutOnnx);
  if (!page_has_charts()) {
    lines +=
        "HTML reports have no charts: install Chart.js 3 (Debian: libjs-chart.js), then configure "
        "and build again.\n";
  }
  return lines;
}

int run_info(const RunOptions& options) {
  fmt::print("Assay {}, commit {}\n", program_version(), program_commit());
  print_machine();

  const bool asked = !options.backends.empty();
  const std::vector<std::string> backends =
      asked ? options.backends : plugin_names(options.settings.plugin_folder);
  Table table{.columns = {{"backend"}, {"ISAs"}, {"version"}}};
  std::string obstacles, declined, devices;
  for (const std::string& backend : backends) {
    const Survey found = survey(backend, options.settings);
    if (devices.find(found.device) == std::string::npos) append(devices, found.device);
    const bool works = !found.isas.empty();
    table.rows.push_back(
        {printable(backend), works ? found.isas : "not available", printable(found.version)});
    if (!works || found.broken) obstacles += printable(found.obstacle) + '\n';
    declined += found.declined;
  }
  if (!asked) obstacles += what_is_off(options.settings.plugin_folder, table);
  fmt::print("Devices:      {}\n", devices.empty() ? "the CPU only" : printable(devices));
  fmt::print("Plug-ins:     {}\n\n", printable(options.settings.plugin_folder));
  const std::string notes = declined + obstacles;
  fmt::print("{}{}{}", to_string(table), notes.empty() ? "" : "\n", notes);
  return asked && !obstacles.empty() ? kExitNothingChecked : kExitPassed;
}

}  // namespace

Command info_command() {
  const auto options = std::make_shared<CommonOptions>();
  std::vector<Option> list = common_options(*options, {"--backend"});
  list.front().help = "Describe only this backend";
  return {"info", "Describe the CPU, its ISAs, and the backends with their versions", list,
          [options] { return run_info(options->run); }};
}

}  // namespace assay
