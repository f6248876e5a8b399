# Third-party libraries that become backends when present. Their prefix stays off
# CMAKE_PREFIX_PATH, so nothing else in it can replace a package of the rest of the build.

# The tests are of our calls to a library. A cap on its ISA gives it the same faults on every host.
set(ASSAY_PEER_TEST_OPTIONS --threads 2 --require-support)
if(ASSAY_PROCESSOR STREQUAL "x86_64")
  list(APPEND ASSAY_PEER_TEST_OPTIONS --isa avx2)
endif()

# assay_peer_plugin(NAME LIBRARY path [INCLUDE folder] SOURCES ...) makes plugins/NAME.so, and
# plugins/NAME.env, the environment of its workers. A peer from conda-forge needs the libstdc++
# beside it, and only a process that starts with that folder on its library path gets that one.
function(assay_peer_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBRARY;INCLUDE" "SOURCES")
  message(STATUS "Backend ${name}: ${arg_LIBRARY}")
  assay_plugin(${name} SOURCES ${arg_SOURCES})
  target_include_directories(plugin_${name} SYSTEM PRIVATE ${arg_INCLUDE})

  cmake_path(GET arg_LIBRARY PARENT_PATH folder)
  set(lines "")
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set(lines "LD_LIBRARY_PATH=${folder}\n")
  endif()
  set(environment ${PROJECT_BINARY_DIR}/plugins/${name}.env)
  file(GENERATE OUTPUT ${environment} CONTENT "${lines}")
  install(FILES ${environment} DESTINATION ${ASSAY_INSTALL_PLUGINDIR})

  # The suite beside the backend holds one problem for each thing that it has to translate.
  add_test(NAME ${name} COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/backend_test.yaml
                                --backend ${name} ${ASSAY_PEER_TEST_OPTIONS})
endfunction()

# Also removes what an earlier build left, so that a peer that has gone is reported as missing.
function(assay_peer_missing name reason)
  message(STATUS "Backend ${name}: not built, ${reason}")
  file(REMOVE ${PROJECT_BINARY_DIR}/plugins/${name}.so ${PROJECT_BINARY_DIR}/plugins/${name}.env)
endfunction()

# PyTorch has a prefix of its own, since it brings other builds of the peers' libraries.
set(ASSAY_TORCH_PYTHON ${PROJECT_SOURCE_DIR}/.python/bin/python CACHE FILEPATH
    "The interpreter for the backend torch, where ASSAY_PYTHON names none")
