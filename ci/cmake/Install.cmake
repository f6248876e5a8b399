# What `cmake --install` leaves besides the programs and the plug-ins, which install themselves:
# the suites, and a CMake package for plug-ins, the GoogleTest helper and the kernel library.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Assay)

install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/assay PATTERN CMakeLists.txt EXCLUDE
        PATTERN *.cpp EXCLUDE)
install(DIRECTORY harness/backends/example DESTINATION ${CMAKE_INSTALL_DATADIR}/assay)

install(DIRECTORY harness/abi/assay harness/gtest/assay TYPE INCLUDE)
install(TARGETS assay_plugin assay_gtest EXPORT AssayTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT AssayTargets NAMESPACE assay:: DESTINATION ${package_dir})

# The library's headers include each other from the top of the tree, so they get a root of their own.
set(library_root ${CMAKE_INSTALL_INCLUDEDIR}/assay-optimized)
foreach(header
    optimized/cpu/machine/code_host.h optimized/cpu/machine/isa.h
    optimized/cpu/machine/machine.h optimized/cpu/planner.h optimized/planning/plan.h
    optimized/gpu/device.h optimized/gpu/instances.h optimized/gpu/runtime/runtime.h
    optimized/cpu/model/prices.h optimized/planning/schedule.h optimized/tuning/database.h
    problems/ops/extensions.h
    problems/ops/fields.h problems/ops/post_ops.h problems/ops/problem.h problems/ops/signature.h
    problems/ops/value.h problems/tensor/data_type.h problems/tensor/index.h problems/tensor/view.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${library_root}/${folder})
endforeach()
install(TARGETS assay_optimized assay_isa assay_tuning assay_problems EXPORT AssayOptimizedTargets
        INCLUDES DESTINATION ${library_root})
install(EXPORT AssayOptimizedTargets NAMESPACE assay:: DESTINATION ${package_dir})

install(DIRECTORY harness/library/assay TYPE INCLUDE)
install(DIRECTORY harness/library/example/ DESTINATION ${CMAKE_INSTALL_DATADIR}/assay/layer_example)
install(TARGETS assay_library assay_gpu assay_reference EXPORT Assay_library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Assay_library NAMESPACE assay:: DESTINATION ${package_dir})
foreach(platform IN LISTS ASSAY_GPU_PLATFORMS_FOUND)
  install(TARGETS assay_gpu_${platform} assay_${platform}_runtime EXPORT Assay_gpu_${platform})
  install(EXPORT Assay_gpu_${platform} NAMESPACE assay:: DESTINATION ${package_dir})
endforeach()

configure_package_config_file(ci/cmake/AssayConfig.cmake.in AssayConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(AssayConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/AssayConfig.cmake ${PROJECT_BINARY_DIR}/AssayConfigVersion.cmake
        DESTINATION ${package_dir})

# This builds a user's projects as a user would: for this processor, and without sanitizers.
if(BUILD_TESTING AND NOT ASSAY_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/ci/install_test/run ${PROJECT_BINARY_DIR})
  set_tests_properties(install PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" TIMEOUT 900)
endif()
