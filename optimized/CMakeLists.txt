add_subdirectory(cpu/machine)
add_subdirectory(tuning)

assay_library(optimized
  SOURCES lowering/contraction.cpp lowering/convolution.cpp lowering/epilogue.cpp
          lowering/factor.cpp lowering/lower.cpp lowering/operand.cpp lowering/phase.cpp
          planning/schedule.cpp
          cpu/planner.cpp
          cpu/machine/machine.cpp cpu/machine/parallel.cpp
          cpu/model/cost.cpp cpu/model/prices.cpp
          cpu/tiling/arithmetic.cpp cpu/tiling/nest.cpp cpu/tiling/regions.cpp
          cpu/tiling/streams.cpp cpu/tiling/tiling.cpp
          cpu/packing/copier.cpp cpu/packing/dequantiser.cpp cpu/packing/gather.cpp
          cpu/packing/quantised_panel.cpp cpu/packing/panels.cpp cpu/packing/separate_epilogue.cpp
          cpu/packing/staging.cpp
          cpu/algorithms/blocked/blocked.cpp cpu/algorithms/blocked/cost.cpp
          cpu/algorithms/blocked/events.cpp cpu/algorithms/blocked/search.cpp cpu/algorithms/blocked/tiled_nest.cpp
          cpu/algorithms/winograd/plan.cpp cpu/algorithms/winograd/shape.cpp
          cpu/algorithms/winograd/transforms.cpp cpu/algorithms/winograd/winograd.cpp
          cpu/algorithms/strassen/plan.cpp cpu/algorithms/strassen/quarters.cpp
          cpu/algorithms/portable.cpp cpu/algorithms/scalar_epilogue.cpp
  APART cpu/algorithms/nibbles.cpp cpu/algorithms/strassen/strassen.cpp
  PUBLIC assay::isa assay::problems assay::tuning
  PRIVATE TBB::tbb fmt::fmt)

# Compiles one file for more than the processor's baseline.
function(assay_compile_for source)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

if(ASSAY_PROCESSOR STREQUAL x86_64)
  target_sources(assay_optimized PRIVATE
          cpu/x86/amx_kernel.cpp cpu/x86/assembler.cpp cpu/x86/compensation.cpp
          cpu/x86/conversions.cpp cpu/x86/copy_kernel.cpp cpu/x86/cross_terms.cpp
          cpu/x86/dequantise_kernel.cpp cpu/x86/elementary.cpp
          cpu/x86/nibbles_bytes.cpp cpu/x86/nibbles_floats.cpp
          cpu/x86/epilogue.cpp cpu/x86/library.cpp cpu/x86/memory.cpp cpu/x86/perf_map.cpp
          cpu/x86/post_ops.cpp cpu/x86/product.cpp cpu/x86/recipes.cpp cpu/x86/tile_kernel.cpp)
  target_link_libraries(assay_optimized PRIVATE $<BUILD_INTERFACE:assay_xbyak>)
  assay_compile_for(cpu/algorithms/winograd/transforms.cpp -mavx2 -mfma -ffp-contract=fast)
  assay_compile_for(cpu/algorithms/strassen/quarters.cpp -mavx2)
else()
  target_sources(assay_optimized PRIVATE
          cpu/neon/compensation.cpp cpu/neon/conversions.cpp cpu/neon/copy_kernel.cpp
          cpu/neon/dequantise_kernel.cpp cpu/neon/dot_strips.cpp
          cpu/neon/epilogue.cpp cpu/neon/library.cpp cpu/neon/post_ops.cpp cpu/neon/product.cpp
          cpu/neon/recipes.cpp cpu/neon/tile_kernel.cpp cpu/neon/widened_strips.cpp)
  assay_compile_for(cpu/algorithms/winograd/transforms.cpp -ffp-contract=fast)
  # GCC's first scheduler would hoist loads until the sums spill.
  set(in_order $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  assay_compile_for(cpu/neon/widened_strips.cpp ${in_order})
  assay_compile_for(cpu/neon/dot_strips.cpp ${in_order} -march=armv8.2-a+dotprod)
endif()

if(BUILD_TESTING)
  add_subdirectory(example)
endif()

assay_test(optimized
  SOURCES layers_test.cpp lowering/lower_test.cpp cpu/planner_test.cpp
  LIBRARIES assay::optimized)
