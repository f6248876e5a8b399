# A project that uses the public library: from an installed Assay, or, given -DASSAY_GIT_URL=...,
# built from source as part of this one.
cmake_minimum_required(VERSION 3.25)
project(Layer LANGUAGES CXX)

if(ASSAY_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Assay GIT_REPOSITORY ${ASSAY_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Assay)
else()
  find_package(Assay REQUIRED COMPONENTS library)
endif()

add_executable(layer layer.cpp)
target_link_libraries(layer PRIVATE assay::library)
