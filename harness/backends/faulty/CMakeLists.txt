assay_library(faulty
  SOURCES epilogue.cpp extended.cpp kernel.cpp loop_nest.cpp packing.cpp
  PUBLIC assay::problems
  PRIVATE assay::reference)

# Some of the faults are in x86-64's registers.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  assay_plugin(faulty SOURCES faulty_backend.cpp LIBRARIES assay::abi assay::faulty)
  target_compile_definitions(plugin_faulty PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
endif()
