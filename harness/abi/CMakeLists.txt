# The headers that a plug-in builds against. They depend on nothing else in the project.
add_library(assay_plugin INTERFACE)
add_library(assay::plugin ALIAS assay_plugin)
set_target_properties(assay_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(assay_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(assay_plugin INTERFACE cxx_std_17)

assay_library(abi SOURCES bridge.cpp PUBLIC assay::plugin assay::problems)
assay_test(abi SOURCES abi_test.cpp LIBRARIES assay::abi assay::suites)
