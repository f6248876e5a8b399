assay_library(suites
  SOURCES case.cpp data_file.cpp expansion.cpp files.cpp filter.cpp input_error.cpp keys.cpp
          ranges.cpp shard_assignment.cpp suite.cpp suite_file.cpp yaml.cpp
  PUBLIC assay::problems
  PRIVATE assay::reports fmt::fmt yaml-cpp nlohmann_json::nlohmann_json)

# Neither is on a hot path, and both are mostly library templates.
set_source_files_properties(data_file.cpp filter.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The schema is a shipped file, so only its test needs the code that makes it.
assay_test(suites SOURCES schema.cpp schema_test.cpp suite_test.cpp
           LIBRARIES assay::suites fmt::fmt nlohmann_json::nlohmann_json)
