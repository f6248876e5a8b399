// What the system knows of a process. Where it will not tell, the answers are empty or 0.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// The program and its libraries, with links resolved, and sorted. One that is among `names` goes by
// that name, and the rest of `names` are added.
std::vector<std::string> loaded_code(pid_t process, const std::vector<std::string>& names);

// This process's libraries as they were asked for: libx.so.1, though that links to libx.so.1.2.
std::vector<std::string> library_names();

// How many times this process has loaded one. It is much quicker to ask.
Index library_loads();

// The most bytes that it has held at once, less the pages of files that it holds now.
Index peak_memory(pid_t process);

// The bytes that it holds now, less the pages of files. This and the next are safe in a signal
// handler.
Index private_memory(pid_t process);

// Whether this process is so close to `ulimit -v` or `ulimit -d` that a thread's stack, a heap of
// malloc's or a library's buffer might not fit.
bool is_short_of_address_space();

}  // namespace assay
