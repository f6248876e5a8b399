set(interpreter $<TARGET_NAME_IF_EXISTS:assay_x86>)
assay_plugin(cpu SOURCES cpu.cpp
  LIBRARIES assay::abi assay::optimized assay::tuning ${interpreter} fmt::fmt TBB::tbb)
target_compile_definitions(plugin_cpu PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

assay_test(cpu
  SOURCES conversions_test.cpp cpu_test.cpp $<$<BOOL:${interpreter}>:emitted_code_test.cpp>
          $<$<BOOL:${interpreter}>:amx_test.cpp> $<TARGET_OBJECTS:plugin_cpu>
  LIBRARIES assay::abi assay::generating assay::checking assay::optimized ${interpreter} fmt::fmt
            TBB::tbb)
