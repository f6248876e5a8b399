assay_library(checking
  SOURCES backend_plan.cpp check.cpp data/data_set_file.cpp data/fills.cpp data/recipe.cpp data/runs.cpp
          data/tensor_data.cpp data/value_set.cpp guards/call_memory.cpp guards/companion.cpp
          guards/device.cpp guards/guarded_call.cpp guards/guarded_call_${ASSAY_PROCESSOR}.S
          guards/region.cpp
          guards/rotation.cpp guards/tensor_buffer.cpp judging/answers.cpp judging/judge.cpp
          judging/pattern.cpp judging/errors.cpp judging/suspects.cpp
          data/folding.cpp examination.cpp guards/leak.cpp guards/snapshot.cpp guards/stall.cpp
          judging/rival_rules.cpp judging/sample.cpp
          regime.cpp timed_plan.cpp
  PUBLIC assay::plugin assay::problems assay::reports
  PRIVATE assay::abi assay::suites assay::reference fmt::fmt Threads::Threads)

assay_test(checking
  SOURCES check_test.cpp contracts_test.cpp data/folding_test.cpp guards/guarded_call_test.cpp
          judging/errors_test.cpp
  LIBRARIES assay::checking assay::abi assay::generating assay::reference)
