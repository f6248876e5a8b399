// What the system knows of a process. Where it will not tell, the answers are empty or 0.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// The program and its libraries, sorted.
std::vector<std::string> loaded_code(pid_t process);

// The most bytes that it has held at once, less the pages of files that it holds now.
Index peak_memory(pid_t process);

}  // namespace assay
