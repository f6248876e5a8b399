assay_library(timing
  SOURCES cache.cpp peaks.cpp rounds.cpp sampling.cpp threads.cpp
  PUBLIC assay::problems
  PRIVATE assay::checking assay::isa assay::reports Threads::Threads)

assay_test(timing SOURCES rounds_test.cpp threads_test.cpp LIBRARIES assay::timing)
