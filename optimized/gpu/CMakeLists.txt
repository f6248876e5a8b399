# The planner is plain C++, and is built with or without a GPU toolchain.
assay_library(gpu
  SOURCES planner.cpp
          algorithms/algorithms.cpp algorithms/cost.cpp algorithms/encoding.cpp
          algorithms/expansion.cpp algorithms/launches.cpp algorithms/loops.cpp
          algorithms/plain.cpp algorithms/program.cpp algorithms/recipe.cpp
          algorithms/staging.cpp algorithms/two_passes.cpp algorithms/warpgroups.cpp
  PUBLIC assay::optimized
  PRIVATE fmt::fmt)

# assay::gpu_hip and assay::gpu_cuda add the kernels, and open_device.
foreach(platform IN LISTS ASSAY_GPU_PLATFORMS_FOUND)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${platform}/device_kernels.o)
  assay_device_object(${platform} ${CMAKE_CURRENT_SOURCE_DIR}/runtime/device_kernels.cpp ${object})
  assay_library(gpu_${platform} SOURCES runtime/runtime.cpp ${object}
                PUBLIC assay::gpu assay_${platform}_runtime)
  string(TOUPPER ASSAY_${platform}_ARCHITECTURES option)
  list(JOIN ${option} " " architectures)
  target_compile_definitions(assay_gpu_${platform} PRIVATE
    ASSAY_GPU_OPTION="${option}" ASSAY_GPU_ARCHITECTURES="${architectures}")
endforeach()
