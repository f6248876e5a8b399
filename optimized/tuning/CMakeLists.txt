assay_library(tuning COLD
  SOURCES database.cpp
  PUBLIC assay::problems
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

assay_test(tuning SOURCES database_test.cpp LIBRARIES assay::tuning)
