# Writes page.cpp, which holds the whole page as one string. Chart.js comes from the system's package.
find_file(ASSAY_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js
          DOC "Chart.js 3, for the charts of the HTML report")
find_file(ASSAY_CHART_JS_LICENSE NAMES copyright LICENSE.md PATHS /usr/share/doc/libjs-chart.js
          NO_DEFAULT_PATH DOC "The licence that the HTML report quotes for Chart.js")

function(embed_page output)
  function(read_part variable path)
    file(READ ${path} text)
    set(${variable} "${text}" PARENT_SCOPE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endfunction()

  set(license "This copy of Assay was built without Chart.js, so the page has no charts.")
  set(has_charts false)
  if(ASSAY_CHART_JS)
    set(has_charts true)
    read_part(library ${ASSAY_CHART_JS})
    set(license "Chart.js is released under the MIT License; its notice opens its script below.")
    if(ASSAY_CHART_JS_LICENSE)
      read_part(license ${ASSAY_CHART_JS_LICENSE})
      string(REPLACE "<" "&lt;" license "${license}")
    endif()
  else()
    message(STATUS "HTML reports will have no charts: install libjs-chart.js, or set ASSAY_CHART_JS")
  endif()
  read_part(style ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.css)
  read_part(charts ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/charts.js)
  read_part(tables ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tables.js)
  read_part(page ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.html)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "reports/page/page.h"
std::string_view assay::page_template() { return R"assay_page(@page@)assay_page"; }
bool assay::page_has_charts() { return @has_charts@; }
]])
endfunction()
