find_library(XNNPACK_LIBRARY XNNPACK NO_CACHE)
find_library(PTHREADPOOL_LIBRARY pthreadpool NO_CACHE)
find_path(XNNPACK_INCLUDE_DIR xnnpack.h NO_CACHE)
if(NOT XNNPACK_LIBRARY OR NOT PTHREADPOOL_LIBRARY OR NOT XNNPACK_INCLUDE_DIR)
  assay_peer_missing(xnnpack "XNNPACK was not found")
  return()
endif()

# It has no version number, and its interface changed in 2022 and 2023.
file(STRINGS ${XNNPACK_INCLUDE_DIR}/xnnpack.h later REGEX "xnn_caches_t|xnn_weights_cache_t")
if(later)
  assay_peer_missing(xnnpack "this XNNPACK is later than that of Debian 12, whose interface it uses")
  return()
endif()

assay_peer_plugin(xnnpack LIBRARY ${XNNPACK_LIBRARY} INCLUDE ${XNNPACK_INCLUDE_DIR}
                  SOURCES backend.cpp layer.cpp)
target_link_libraries(plugin_xnnpack PRIVATE assay::isa ${XNNPACK_LIBRARY} ${PTHREADPOOL_LIBRARY})
