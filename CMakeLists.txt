cmake_minimum_required(VERSION 3.25)
project(Assay VERSION 0.1.0 LANGUAGES C CXX ASM)

option(ASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ASSAY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(ASSAY_UNITY_BUILD "Compile each library as one file: a first build is faster, a later one slower" OFF)
set(ASSAY_PEERS_PREFIX ${PROJECT_SOURCE_DIR}/.peers CACHE PATH "Where to look first for the peers")

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
else()
  set(BUILD_TESTING OFF)
endif()
include(GNUInstallDirs)
set(ASSAY_INSTALL_PLUGINDIR ${CMAKE_INSTALL_LIBDIR}/assay/plugins)

include(ci/cmake/Compiler.cmake)
include(ci/cmake/Dependencies.cmake)
if(ASSAY_PROCESSOR STREQUAL x86_64)
  include(ci/cmake/Xbyak.cmake)
endif()
include(ci/cmake/Targets.cmake)

add_subdirectory(problems)
add_subdirectory(optimized)

# As part of another project, through FetchContent or add_subdirectory, Assay is the libraries alone.
# Only those that it links are built, and the GPU toolchains are used only where it names them.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(ASSAY_GPU_PLATFORMS none CACHE STRING "auto, none, or a list of hip and cuda")
  include(ci/cmake/Gpu.cmake)
  add_subdirectory(optimized/gpu EXCLUDE_FROM_ALL)
  add_subdirectory(reference EXCLUDE_FROM_ALL)
  add_subdirectory(harness/library EXCLUDE_FROM_ALL)
  return()
endif()

include(ci/cmake/Peers.cmake)
include(ci/cmake/Gpu.cmake)
add_subdirectory(optimized/gpu)
add_subdirectory(reference)
add_subdirectory(reports)
add_subdirectory(harness)
add_subdirectory(inputs)

include(ci/cmake/Install.cmake)
include(ci/cmake/Package.cmake)
