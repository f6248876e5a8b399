// The program assay-worker, which holds a plug-in that is a shared library.
#include <cstdio>
#include <string>

#include "harness/running/workers/loader.h"
#include "harness/running/workers/service.h"

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("assay-worker is started by assay, and is of no use alone\n", stderr);
    return 2;
  }
  // The second argument names the plug-in, only so that `ps` shows it.
  const auto load = [](const std::string& path, const std::string& /*isa*/) {
    return assay::load_plugin(path);
  };
  return assay::serve_supervisor(arguments[1], {.load = load});
}
