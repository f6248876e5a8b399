assay_library(x86
  SOURCES decoder.cpp disassembler.cpp float.cpp interpreter.cpp numerics.cpp vector.cpp
  APART general.cpp integer.cpp movement.cpp tiles.cpp
  PUBLIC assay::optimized
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

if(BUILD_TESTING)
  # Apart from the tests, which are not optimised.
  add_library(x86_trials STATIC trials/bochs.cpp trials/bochs_mistakes.cpp trials/comparison.cpp
              trials/drawing.cpp trials/forms.cpp trials/frame.S trials/known_answers.cpp
              trials/trial.cpp)
  target_link_libraries(x86_trials PUBLIC assay::x86 fmt::fmt PRIVATE assay::generating)
  target_compile_options(x86_trials PRIVATE -O1)
endif()

assay_test(x86
  SOURCES interpreter_test.cpp trials/trials_test.cpp
  LIBRARIES x86_trials assay::generating assay_xbyak)
