# Every build looks at the commit again; configuring writes it too, for tools that only read sources.
set(write_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
                 -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.h
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/Commit.cmake)
execute_process(COMMAND ${write_commit})
add_custom_target(assay_commit COMMAND ${write_commit} BYPRODUCTS commit.h VERBATIM)

assay_library(session COLD
  SOURCES bench.cpp check.cpp fingerprint.cpp fit.cpp inputs.cpp installation.cpp lineup.cpp
          options.cpp recorder.cpp rule_names.cpp share.cpp sweep.cpp tune.cpp
  PUBLIC assay::fitting assay::running assay::sweeping assay::tuning
  PRIVATE assay::faulty fmt::fmt)
add_dependencies(assay_session assay_commit)

# All three are relative to the program, so that a tree or a prefix can be moved. The program knows
# only its real path, and the build folder may be a link to another disk.
file(REAL_PATH ${PROJECT_BINARY_DIR} real_binary_dir)
file(REAL_PATH ${PROJECT_SOURCE_DIR} real_source_dir)
file(RELATIVE_PATH source_inputs ${real_binary_dir} ${real_source_dir}/inputs)
file(RELATIVE_PATH installed_inputs ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/assay/inputs)
file(RELATIVE_PATH installed_plugins ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/assay/plugins)
set_property(SOURCE installation.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_property(SOURCE installation.cpp PROPERTY COMPILE_DEFINITIONS
  ASSAY_VERSION="${PROJECT_VERSION}" ASSAY_SOURCE_INPUTS="${source_inputs}"
  ASSAY_INSTALLED_INPUTS="${installed_inputs}" ASSAY_INSTALLED_PLUGINS="${installed_plugins}")
