assay_library(sweeping COLD
  SOURCES coverage.cpp failures.cpp fault_hunt.cpp follower.cpp
          regressions.cpp shards.cpp shrink.cpp trial.cpp
  PUBLIC assay::generating assay::running
  PRIVATE assay::faulty fmt::fmt)

if(BUILD_TESTING)
  assay_test(sweeping SOURCES shards_test.cpp sweeping_test.cpp LIBRARIES assay::sweeping fmt::fmt)
  add_dependencies(sweeping_test assay plugin_faulty)
  set(faults --timeout 3)
  if(CMAKE_CROSSCOMPILING)
    # The whole catalogue is too slow under QEMU. Catching these depends on the processor.
    set(faults register-clobber mxcsr-clobber over-read under-read workspace-overrun index-overflow
               flushed-subnormals plan-leak)
    list(TRANSFORM faults PREPEND --fault=)
  endif()
  add_test(NAME faults COMMAND assay faults --only-assay --seed 1 ${faults})
endif()
