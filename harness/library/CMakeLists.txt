# The public library. It is here because it sees both the kernels and the references.
assay_library(library SOURCES kernel.cpp
              PUBLIC assay::gpu assay::optimized
              PRIVATE assay::reference fmt::fmt)
target_include_directories(assay_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

if(TARGET assay::gpu_sim)
  assay_test(library SOURCES kernel_test.cpp LIBRARIES assay::library assay::gpu_sim)
endif()
