assay_library(cli COLD
  SOURCES command.cpp common_options.cpp console.cpp output.cpp regression.cpp
          bench.cpp check.cpp compare.cpp faults.cpp info.cpp list.cpp report.cpp sweep.cpp tune.cpp
          disassemble.cpp export.cpp fit.cpp import.cpp
  PUBLIC assay::session
  PRIVATE assay::faulty assay::importing fmt::fmt)

add_executable(assay main.cpp)
target_link_libraries(assay PRIVATE assay::cli CLI11::CLI11)
# It is mostly the parsing library's templates, which run once. But the linker takes this file's copy
# of std::string for the whole program, so it cannot go unoptimised.
target_compile_options(assay PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(assay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(assay assay_worker)
install(TARGETS assay)

if(BUILD_TESTING)
  add_library(test_plugin MODULE test_plugin.cpp)
  add_library(test_plugin_without_entry MODULE test_plugin.cpp)
  target_compile_options(test_plugin PRIVATE -g)  # For its backtraces.
  target_link_libraries(test_plugin PRIVATE assay::plugin)
  target_link_libraries(test_plugin_without_entry PRIVATE assay::plugin)
  target_compile_definitions(test_plugin_without_entry PRIVATE assay_backend=another_name)

  assay_test(program SOURCES program_test.cpp long_run_test.cpp
             gate_test.cpp files_test.cpp
             LIBRARIES assay::cli nlohmann_json::nlohmann_json)
  target_compile_definitions(program_test PRIVATE
    ASSAY_TEST_PLUGIN="$<TARGET_FILE:test_plugin>"
    ASSAY_EMPTY_PLUGIN="$<TARGET_FILE:test_plugin_without_entry>")
  add_dependencies(program_test assay plugin_cpu plugin_faulty plugin_reference test_plugin
                   test_plugin_without_entry)
endif()
