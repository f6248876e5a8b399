assay_library(running COLD
  SOURCES benchmark.cpp build_watch.cpp case_record.cpp diagnosis.cpp jobs.cpp plugin_files.cpp
          repetitions.cpp replay.cpp runner.cpp speed_limit.cpp tuner.cpp
          system/control_groups.cpp system/interrupt.cpp system/machine.cpp system/memory_budget.cpp
          system/process_facts.cpp
          workers/backtrace.cpp workers/children.cpp workers/loader.cpp workers/service.cpp
          workers/worker.cpp
  PUBLIC assay::suites assay::checking assay::reports assay::timing
  PRIVATE assay::isa assay::abi fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_executable(assay_worker workers/assay_worker.cpp)
target_link_libraries(assay_worker PRIVATE assay::running)
set_target_properties(assay_worker PROPERTIES OUTPUT_NAME assay-worker
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
install(TARGETS assay_worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/assay/plugins)

assay_test(running SOURCES running_test.cpp LIBRARIES assay::running)
