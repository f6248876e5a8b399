assay_plugin(cpu SOURCES cpu.cpp
  LIBRARIES assay::abi assay::optimized assay::tuning assay::x86 fmt::fmt TBB::tbb)
target_compile_definitions(plugin_cpu PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

assay_test(cpu
  SOURCES conversions_test.cpp cpu_test.cpp emitted_code_test.cpp $<TARGET_OBJECTS:plugin_cpu>
  LIBRARIES assay::abi assay::generating assay::checking assay::optimized assay::x86 fmt::fmt TBB::tbb)
