# A target of its own, so that the harness can ask what the CPU has without seeing the kernels.
assay_library(isa SOURCES isa.cpp PRIVATE $<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:assay_xbyak>>)
