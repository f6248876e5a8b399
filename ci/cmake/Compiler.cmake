# The processor, language level, warnings and sanitizers, for every target.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(ASSAY_PROCESSOR x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(ASSAY_PROCESSOR aarch64)
else()
  message(FATAL_ERROR "Assay runs on x86-64 and AArch64, and this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and looking reads every file twice.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Results must not depend on where the compiler chooses to fuse a multiply and an add.
add_compile_options(-ffp-contract=off)

# Designated initializers leave fields at their defaults on purpose, and GCC 12 raises a false
# -Wrestrict inside std::string (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
if(ASSAY_PROCESSOR STREQUAL aarch64)
  add_compile_options(-Wno-psabi)  # Notes on how GCC 9 passed arguments.
endif()
if(ASSAY_UNITY_BUILD)
  # GCC would take each source for a header.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(ASSAY_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(ASSAY_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=undefined
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
