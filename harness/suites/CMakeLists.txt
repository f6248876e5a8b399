# Newer releases of yaml-cpp put their target in a namespace.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

assay_library(suites COLD
  SOURCES case.cpp data_file.cpp expansion.cpp files.cpp filter.cpp input_error.cpp keys.cpp
          ranges.cpp shard_assignment.cpp suite.cpp suite_file.cpp yaml.cpp
  PUBLIC assay::problems
  PRIVATE assay::reports fmt::fmt ${yaml} nlohmann_json::nlohmann_json)

# The schema is a shipped file, so only its test needs the code that makes it.
assay_test(suites SOURCES schema.cpp schema_test.cpp suite_test.cpp
           LIBRARIES assay::suites fmt::fmt nlohmann_json::nlohmann_json)
