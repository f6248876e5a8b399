find_library(ONEDNN_LIBRARY dnnl HINTS ${ASSAY_PEERS_PREFIX}/lib NO_CACHE)
find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp HINTS ${ASSAY_PEERS_PREFIX}/include NO_CACHE)
if(NOT ONEDNN_LIBRARY OR NOT ONEDNN_INCLUDE_DIR)
  assay_peer_missing(onednn "oneDNN was not found")
  return()
endif()

set(headers ${ONEDNN_INCLUDE_DIR}/oneapi/dnnl)
file(STRINGS ${headers}/dnnl_version.h version REGEX "define DNNL_VERSION_(MAJOR|MINOR) ")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
file(STRINGS ${headers}/dnnl_config.h openmp REGEX "define DNNL_CPU_RUNTIME DNNL_RUNTIME_OMP")
if(version VERSION_LESS 3.6 OR NOT openmp)
  assay_peer_missing(onednn "${ONEDNN_LIBRARY} is not oneDNN 3.6 or later with OpenMP")
  return()
endif()

assay_peer_plugin(onednn LIBRARY ${ONEDNN_LIBRARY} INCLUDE ${ONEDNN_INCLUDE_DIR}
                  SOURCES attributes.cpp backend.cpp operators.cpp)
target_link_libraries(plugin_onednn PRIVATE ${ONEDNN_LIBRARY})

add_test(NAME onednn_as_convolution
         COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/convolution_test.yaml --backend onednn
                 --schedule conv1x1 ${ASSAY_PEER_TEST_OPTIONS})
