find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  return()
endif()

assay_library(gpu_executor
  SOURCES executor.cpp hopper.cpp matrix.cpp
  PUBLIC assay::problems
  PRIVATE Boost::context fmt::fmt)

assay_test(gpu_executor SOURCES executor_test.cpp hopper_test.cpp LIBRARIES assay::gpu_executor)
