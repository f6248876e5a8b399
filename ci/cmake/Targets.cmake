# One target for each folder. A target's include path holds a link to its own folder and nothing
# else, so an include of a folder that it does not depend on fails to compile.

# assay_library(NAME [COLD] SOURCES ... [APART ...] [PUBLIC ...] [PRIVATE ...]) makes assay_NAME,
# alias assay::NAME. COLD is for code with no loop over elements, which is optimised less to build
# sooner. With ASSAY_UNITY_BUILD the sources are compiled as one file, so their private names must
# differ; APART lists the sources that repeat names on purpose.
function(assay_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "SOURCES;APART;PUBLIC;PRIVATE")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(SET link ${root}/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)

  add_library(assay_${name} STATIC ${arg_SOURCES} ${arg_APART})
  add_library(assay::${name} ALIAS assay_${name})
  set_target_properties(assay_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(assay_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  target_compile_features(assay_${name} PUBLIC cxx_std_20)
  target_link_libraries(assay_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_COLD)
    target_compile_options(assay_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  set_target_properties(assay_${name} PROPERTIES UNITY_BUILD "${ASSAY_UNITY_BUILD}"
                                                 UNITY_BUILD_BATCH_SIZE 0)
  set_property(SOURCE ${arg_APART} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# assay_test(NAME SOURCES ... LIBRARIES ...) makes the GoogleTest program NAME_test.
function(assay_test name)
  if(NOT BUILD_TESTING)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gtest_main GTest::gmock
                                             rapidcheck)
  target_compile_definitions(${name}_test PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  ASSAY_BINARY_DIR="${PROJECT_BINARY_DIR}")
  # Test bodies are mostly framework templates: optimising them costs more than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 900)
  if(CMAKE_CROSSCOMPILING)
    # QEMU is tens of times slower, which is too slow for the tests that emulate every GPU kernel.
    # It also keeps a record of every page that was ever reserved, so the test that reserves
    # terabytes in all would run it out of memory; and it cannot start under a tight ulimit.
    string(JOIN : left_out Cpu.StridesPastThirtyTwoBitsWork Program.*FindNoRoom* GpuKernels.Every*
           GpuKernels.TheDenseLoop* GpuFaultsDeathTest.* Warpgroups.*)
    set_tests_properties(${name} PROPERTIES TIMEOUT 7200 ENVIRONMENT
      "RC_PARAMS=seed=1 max_success=20;GTEST_FILTER=-${left_out}")
  endif()
endfunction()

# All that a user runs, without the tests.
add_custom_target(assay_with_plugins)
if(PROJECT_IS_TOP_LEVEL)
  add_dependencies(assay_with_plugins assay)
  # With this, the program tells a backend that is not built yet from one that cannot be.
  file(GENERATE OUTPUT plugins/configured.txt
       CONTENT "$<JOIN:$<TARGET_PROPERTY:assay_with_plugins,ASSAY_PLUGINS>,\n>\n")
endif()

# assay_plugin(NAME SOURCES ... LIBRARIES ...) makes the backend plugins/NAME.so beside the program.
function(assay_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(plugin_${name} MODULE ${arg_SOURCES})
  target_link_libraries(plugin_${name} PRIVATE assay::plugin ${arg_LIBRARIES})
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  add_dependencies(assay_with_plugins plugin_${name})
  set_property(TARGET assay_with_plugins APPEND PROPERTY ASSAY_PLUGINS ${name})
  install(TARGETS plugin_${name} DESTINATION ${ASSAY_INSTALL_PLUGINDIR})
endfunction()
