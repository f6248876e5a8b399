if(NOT TARGET assay_gpu_executor)
  assay_peer_missing(gpu-sim "Boost.Context was not found")
  return()
endif()

assay_library(gpu_sim SOURCES host_kernels.cpp simulated_device.cpp
              PUBLIC assay::gpu_executor assay::gpu_plan)
target_compile_definitions(assay_gpu_sim PUBLIC ASSAY_VERSION="${PROJECT_VERSION}")
assay_plugin(gpu-sim SOURCES gpu_sim.cpp LIBRARIES assay::gpu_sim)

if(BUILD_TESTING)
  assay_test(gpu_kernels SOURCES kernels_test.cpp warpgroup_test.cpp
             LIBRARIES assay::gpu_sim assay::generating assay::checking)

  add_library(mock_device MODULE mock_device.cpp)
  target_link_libraries(mock_device PRIVATE assay::gpu_sim)
  target_compile_options(mock_device PRIVATE -O0)
  add_test(NAME gpu_device COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/device_test $<TARGET_FILE:assay>
                                   $<TARGET_FILE:mock_device>)
endif()
