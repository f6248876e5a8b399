find_library(ONNXRUNTIME_LIBRARY onnxruntime HINTS ${ASSAY_PEERS_PREFIX}/lib NO_CACHE)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h HINTS ${ASSAY_PEERS_PREFIX}/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session NO_CACHE)
if(NOT ONNXRUNTIME_LIBRARY OR NOT ONNXRUNTIME_INCLUDE_DIR)
  assay_peer_missing(onnxruntime "ONNX Runtime was not found")
  return()
endif()

# The model editor, which builds a graph without protobuf, came with 1.22.
file(STRINGS ${ONNXRUNTIME_INCLUDE_DIR}/onnxruntime_c_api.h version REGEX "define ORT_API_VERSION ")
string(REGEX MATCH "[0-9]+" version "${version}")
if(NOT version GREATER_EQUAL 22)
  assay_peer_missing(onnxruntime "${ONNXRUNTIME_LIBRARY} is older than 1.22")
  return()
endif()

assay_peer_plugin(onnxruntime LIBRARY ${ONNXRUNTIME_LIBRARY} INCLUDE ${ONNXRUNTIME_INCLUDE_DIR}
                  SOURCES backend.cpp graph.cpp matmul.cpp session.cpp)
target_link_libraries(plugin_onnxruntime PRIVATE assay::isa ${ONNXRUNTIME_LIBRARY})
