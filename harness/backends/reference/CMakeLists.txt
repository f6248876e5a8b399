assay_plugin(reference SOURCES reference_backend.cpp LIBRARIES assay::abi assay::reference)
target_compile_definitions(plugin_reference PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
assay_test(naive SOURCES naive_test.cpp LIBRARIES assay::reference assay::generating)
