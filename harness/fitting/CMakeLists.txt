assay_library(fitting COLD
  SOURCES layers.cpp refit.cpp regression.cpp timer.cpp
  PUBLIC assay::optimized
  PRIVATE assay::timing fmt::fmt TBB::tbb)

assay_test(fitting SOURCES fitting_test.cpp LIBRARIES assay::fitting assay::suites)
