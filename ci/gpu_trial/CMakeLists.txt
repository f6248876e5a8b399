# The top of a bundle (ci/gpu_bundle): backend gpu and its peers alone, from a compiler and the
# vendor's toolkit. The harness comes ready built.
cmake_minimum_required(VERSION 3.22)
project(AssayGpu VERSION @VERSION@ LANGUAGES C CXX)

set(BUILD_TESTING OFF)
set(PROJECT_IS_TOP_LEVEL OFF)
set(ASSAY_INSTALL_PLUGINDIR plugins)
find_package(Threads REQUIRED)
include(ci/cmake/Compiler.cmake)
include(ci/cmake/Targets.cmake)
include(ci/cmake/Peers.cmake)
include(ci/cmake/Gpu.cmake)
if(NOT ASSAY_GPU_PLATFORMS_FOUND)
  message(FATAL_ERROR "Neither nvcc nor a HIP toolchain was found; set CUDAToolkit_ROOT or ROCM_PATH")
endif()

foreach(headers fmt::fmt nlohmann_json::nlohmann_json)
  add_library(${headers} INTERFACE IMPORTED)
  target_include_directories(${headers} INTERFACE ${PROJECT_SOURCE_DIR}/include)
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

add_subdirectory(problems)
add_subdirectory(optimized/tuning)

# What the GPU kernels share with the CPU's.
file(GLOB shared_sources optimized/lowering/*.cpp optimized/planning/*.cpp)
add_library(assay_optimized STATIC ${shared_sources})
add_library(assay::optimized ALIAS assay_optimized)
target_include_directories(assay_optimized PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(assay_optimized PUBLIC assay::problems PRIVATE fmt::fmt)

add_subdirectory(optimized/gpu)
add_subdirectory(harness/abi)
add_subdirectory(harness/backends/gpu)
add_subdirectory(harness/backends/gpu_blas)
add_subdirectory(harness/backends/gpu_dnn)
