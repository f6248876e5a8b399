assay_library(faulty
  SOURCES epilogue.cpp extended.cpp kernel.cpp loop_nest.cpp packing.cpp
  PUBLIC assay::problems
  PRIVATE assay::reference)

assay_plugin(faulty SOURCES faulty_backend.cpp LIBRARIES assay::abi assay::faulty)
target_compile_definitions(plugin_faulty PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
