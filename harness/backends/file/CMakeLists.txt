assay_plugin(file SOURCES backend.cpp LIBRARIES assay::abi assay::suites)
