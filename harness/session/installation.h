// Facts about this copy of the program: its version, and where its plug-ins and suites are, in a
// build tree or installed under any prefix.
#pragma once

#include <string>
#include <vector>

#include "reports/records/record.h"

namespace assay {

std::string program_version();
std::string program_commit();  // "unknown" for a build outside a git checkout.

std::string program_path();  // Of this process.
std::string plugin_folder(const std::string& program);
std::vector<std::string> suite_folders(const std::string& program);

std::vector<std::string> command_line();
HostDescription this_machine();
std::string time_now();  // UTC, as in ISO 8601.

}  // namespace assay
