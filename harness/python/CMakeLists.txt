# Nothing here is compiled against Python: an interpreter loads the library with ctypes.
assay_library(python
  SOURCES description.cpp device.cpp
  PUBLIC assay::plugin assay::suites
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

set(folder ${PROJECT_BINARY_DIR}/plugins/python)
add_library(python_worker MODULE arrays.cpp backend.cpp)
target_link_libraries(python_worker PRIVATE assay::python assay::abi assay::reference assay::running
                                            fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(python_worker PROPERTIES OUTPUT_NAME assay LIBRARY_OUTPUT_DIRECTORY ${folder})
add_dependencies(assay_with_plugins python_worker)

# Both are mostly the JSON library's templates, and run once for each problem.
set_source_files_properties(backend.cpp description.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(MAKE_DIRECTORY ${folder})
foreach(name assay assay_worker.py)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${folder}/${name} SYMBOLIC)
endforeach()

set(installed ${ASSAY_INSTALL_PLUGINDIR}/python)
install(TARGETS python_worker DESTINATION ${installed})
install(FILES assay_worker.py DESTINATION ${installed})
install(DIRECTORY assay DESTINATION ${installed} PATTERN __pycache__ EXCLUDE)
install(FILES pyproject.toml DESTINATION ${installed})
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/assay/python_examples
        PATTERN __pycache__ EXCLUDE)

# With the prefix /usr, Debian's Python finds the package here.
file(RELATIVE_PATH target ${CMAKE_INSTALL_PREFIX}/lib/python3/dist-packages
     ${CMAKE_INSTALL_FULL_LIBDIR}/assay/plugins/python/assay)
file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/assay SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/assay DESTINATION lib/python3/dist-packages)

# An interpreter cannot load a sanitized library, nor one for another processor.
if(NOT BUILD_TESTING OR ASSAY_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_library(stand_in_driver MODULE tests/stand_in_driver.c)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

function(assay_can_run_python_tests result interpreter)
  execute_process(COMMAND ${interpreter} -c "import numpy, pytest" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(assay_python_test name interpreter)
  add_test(NAME ${name} COMMAND ${interpreter} -B -m pytest -q -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "ASSAY_PROGRAM=$<TARGET_FILE:assay>;ASSAY_STAND_IN_DRIVER=${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

find_program(ASSAY_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR assay_can_run_python_tests)
if(ASSAY_TEST_PYTHON)
  assay_python_test(python ${ASSAY_TEST_PYTHON} tests --ignore tests/test_torch.py)
else()
  message(STATUS "Python's tests: left out, no python3 has NumPy and pytest")
endif()
if(EXISTS ${ASSAY_TORCH_PYTHON})
  assay_python_test(python_torch ${ASSAY_TORCH_PYTHON} tests
                    -k "test_torch or ml_dtypes or dlpack or reference")
endif()
