include(page/Embed.cmake)
embed_page(${CMAKE_CURRENT_BINARY_DIR}/page.cpp)

assay_library(reports COLD
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/page.cpp comparing/accuracy_change.cpp comparing/history.cpp
          comparing/changes.cpp comparing/default_plan.cpp comparing/lineage.cpp
          comparing/time_change.cpp comparing/time_history.cpp
          records/backend_name.cpp records/digest.cpp records/encoding.cpp
          records/environment.cpp records/json.cpp records/json_parser.cpp records/merging.cpp
          records/naming.cpp records/output_file.cpp
          records/reading.cpp records/record.cpp records/results_file.cpp records/resuming.cpp
          rendering/accuracy_sections.cpp rendering/cells.cpp rendering/csv.cpp rendering/escaping.cpp
          rendering/history_sections.cpp rendering/html.cpp rendering/junit.cpp
          rendering/markdown.cpp rendering/report.cpp rendering/speed_sections.cpp
          rendering/tuning_section.cpp
          rendering/verdict_sections.cpp summaries/speed.cpp summaries/speed_table.cpp
          summaries/conclusion.cpp summaries/statistics.cpp summaries/table.cpp summaries/tally.cpp
  PUBLIC assay::problems
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

assay_test(reports
  SOURCES reports_test.cpp records/merging_test.cpp comparing/changes_test.cpp rendering/report_test.cpp
          comparing/default_plan_test.cpp comparing/history_test.cpp
  LIBRARIES assay::reports)

if(BUILD_TESTING AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME last_line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/comparing/last_line_test $<TARGET_FILE:assay>)
endif()

if(BUILD_TESTING AND ASSAY_CHART_JS)
  add_test(NAME browser COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/page/browser_test $<TARGET_FILE:assay>)
  set_tests_properties(browser PROPERTIES SKIP_RETURN_CODE 77)
endif()
