assay_library(running COLD
  SOURCES backtrace.cpp benchmark.cpp case_record.cpp children.cpp control_groups.cpp diagnosis.cpp
          interrupt.cpp jobs.cpp loader.cpp machine.cpp memory_budget.cpp plugin_files.cpp
          process_facts.cpp repetitions.cpp replay.cpp runner.cpp service.cpp speed_limit.cpp
          tuner.cpp worker.cpp
  PUBLIC assay::suites assay::checking assay::reports assay::timing
  PRIVATE assay::isa assay::abi fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_executable(assay_worker assay_worker.cpp)
target_link_libraries(assay_worker PRIVATE assay::running)
set_target_properties(assay_worker PROPERTIES OUTPUT_NAME assay-worker
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
install(TARGETS assay_worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/assay/plugins)

assay_test(running SOURCES running_test.cpp LIBRARIES assay::running)
