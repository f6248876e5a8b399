# Finds the GPU toolchains, all of which are optional. ASSAY_GPU_PLATFORMS_FOUND lists those to
# build for, and each has a target assay_PLATFORM_runtime for host code that calls it.
#
# One file needs a device compiler, so a custom command compiles it. CMake's own HIP language does
# not find Debian's packages, and its CUDA language drops -std=c++20 in version 3.25.
set(ASSAY_GPU_PLATFORMS auto CACHE STRING "auto, none, or a list of hip and cuda: the first is `gpu`")
set(ASSAY_HIP_ARCHITECTURES native CACHE STRING "The AMD GPUs to build for")
set(ASSAY_CUDA_ARCHITECTURES native CACHE STRING "The NVIDIA GPUs to build for")

# `native` is the GPUs that the vendor's tool lists, or the fallback on a machine without one.
function(assay_resolve_native option fallback pattern prefix)
  if(NOT "${${option}}" STREQUAL native)
    return()
  endif()
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "${pattern}" found "${listing}")
  list(TRANSFORM found REPLACE "Name:| |\\.|\n" "")
  list(TRANSFORM found PREPEND "${prefix}")
  list(REMOVE_DUPLICATES found)
  if(NOT status EQUAL 0 OR NOT found)
    set(found ${fallback})
  endif()
  set(${option} ${found} PARENT_SCOPE)
endfunction()
find_program(ASSAY_ROCMINFO rocminfo HINTS $ENV{ROCM_PATH} /opt/rocm PATH_SUFFIXES bin)
assay_resolve_native(ASSAY_HIP_ARCHITECTURES "gfx90a;gfx942" "Name: +gfx[0-9a-f]+" "" ${ASSAY_ROCMINFO})
assay_resolve_native(ASSAY_CUDA_ARCHITECTURES sm_90 "[0-9]+\\.[0-9]" sm_
                     nvidia-smi --query-gpu=compute_cap --format=csv,noheader)

set(ASSAY_GPU_PLATFORMS_FOUND "")
set(wanted ${ASSAY_GPU_PLATFORMS})
if(wanted STREQUAL none OR (wanted STREQUAL auto AND ASSAY_SANITIZE))
  set(wanted "")
elseif(wanted STREQUAL auto AND EXISTS /dev/kfd)
  set(wanted hip cuda)
elseif(wanted STREQUAL auto)
  set(wanted cuda hip)
endif()

function(assay_find_cuda)
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
    return()
  endif()
  add_library(assay_cuda_runtime INTERFACE)
  target_link_libraries(assay_cuda_runtime INTERFACE CUDA::cudart_static)
  target_compile_definitions(assay_cuda_runtime INTERFACE ASSAY_CUDA)

  # The kept files include the cubins, which ci/gpu_code reads.
  set(command ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -DASSAY_CUDA -ccbin ${CMAKE_CXX_COMPILER}
      --expt-relaxed-constexpr --fmad=false -Xcompiler=-fPIC,-fvisibility=hidden --keep)
  foreach(architecture IN LISTS ASSAY_CUDA_ARCHITECTURES)
    string(REGEX REPLACE "^sm_" "" number ${architecture})
    string(REGEX REPLACE "^90$" 90a number ${number})
    list(APPEND command -gencode=arch=compute_${number},code=sm_${number})
  endforeach()
  set(ASSAY_cuda_COMMAND ${command} PARENT_SCOPE)
  set(ASSAY_CUDA_MAJOR ${CUDAToolkit_VERSION_MAJOR} PARENT_SCOPE)
  set(ASSAY_CUDA_FOLDERS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_INCLUDE_DIRS} PARENT_SCOPE)
endfunction()

# assay_find_nvidia_library(NAME HEADER MAJOR) makes the target assay_NAME where the toolkit or the
# system has that library, or else the wheels that come with PyTorch, whose files have a version.
function(assay_find_nvidia_library name header major)
  if(NOT TARGET assay_cuda_runtime)
    return()
  endif()
  execute_process(COMMAND python3 -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
                  OUTPUT_VARIABLE wheels ERROR_QUIET)
  set(folders "")
  foreach(root IN LISTS wheels)
    file(GLOB found ${root}/*/lib ${root}/*/include)
    list(APPEND folders ${found})
  endforeach()
  find_library(ASSAY_${name}_LIBRARY NAMES ${name} lib${name}.so.${major}
               HINTS ${ASSAY_CUDA_FOLDERS} PATHS ${folders})
  find_path(ASSAY_${name}_INCLUDE ${header} HINTS ${ASSAY_CUDA_FOLDERS} PATHS ${folders})
  if(ASSAY_${name}_LIBRARY AND ASSAY_${name}_INCLUDE)
    add_library(assay_${name} INTERFACE)
    target_link_libraries(assay_${name} INTERFACE ${ASSAY_${name}_LIBRARY} assay_cuda_runtime)
    target_include_directories(assay_${name} SYSTEM INTERFACE ${ASSAY_${name}_INCLUDE})
  endif()
endfunction()

# Debian's device libraries predate gfx942. All that a later GPU needs of its own is its number.
function(assay_complete_device_libraries from folder)
  file(COPY ${from}/ DESTINATION ${folder})
  foreach(architecture IN LISTS ASSAY_HIP_ARCHITECTURES)
    string(REGEX REPLACE "^gfx" "" name ${architecture})
    if(EXISTS ${folder}/oclc_isa_version_${name}.bc OR NOT name MATCHES "^([0-9]+)([0-9])([0-9a-f])$")
      continue()
    endif()
    math(EXPR number "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2} * 100 + 0x${CMAKE_MATCH_3}")
    file(WRITE ${folder}/${name}.ll
         "@__oclc_ISA_version = linkonce_odr protected addrspace(4) constant i32 ${number}\n")
    execute_process(COMMAND ${ASSAY_HIP_COMPILER} --target=amdgcn-amd-amdhsa -nogpulib -w -c
                            -emit-llvm ${name}.ll -o oclc_isa_version_${name}.bc
                    WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

function(assay_find_hip)
  set(roots $ENV{ROCM_PATH} /opt/rocm)
  find_path(ASSAY_HIP_INCLUDE hip/hip_runtime.h HINTS ${roots} PATH_SUFFIXES include)
  find_library(ASSAY_HIP_LIBRARY amdhip64 HINTS ${roots} PATH_SUFFIXES lib)
  set(clang clang++-19)
  if(gfx950 IN_LIST ASSAY_HIP_ARCHITECTURES)
    set(clang clang++-22)
  endif()
  find_program(ASSAY_HIP_COMPILER NAMES amdclang++ ${clang} HINTS ${roots}
               PATH_SUFFIXES bin llvm/bin)
  if(NOT ASSAY_HIP_INCLUDE OR NOT ASSAY_HIP_LIBRARY OR NOT ASSAY_HIP_COMPILER)
    return()
  endif()
  cmake_path(GET ASSAY_HIP_INCLUDE PARENT_PATH root)
  # Hoisting constants and conditions out of loops would spill the scalar registers.
  set(command ${ASSAY_HIP_COMPILER} -x hip --rocm-path=${root} -fPIC -fvisibility=hidden
      -ffp-contract=off -fno-strict-aliasing -mllvm -disable-machine-licm)

  if(NOT ASSAY_HIP_COMPILER MATCHES amdclang)
    # Debian spreads the toolchain over packages that do not depend on each other.
    file(REAL_PATH ${ASSAY_HIP_COMPILER} compiler)
    cmake_path(GET compiler PARENT_PATH tools)
    cmake_path(GET ASSAY_HIP_LIBRARY PARENT_PATH libraries)
    foreach(part ${tools}/lld ${tools}/clang-offload-bundler ${libraries}/amdgcn/bitcode)
      if(NOT EXISTS ${part})
        message(STATUS "HIP is incomplete without ${part}; ci/setup --gpu installs it")
        return()
      endif()
    endforeach()
    set(bitcode ${PROJECT_BINARY_DIR}/amdgcn)
    assay_complete_device_libraries(${libraries}/amdgcn/bitcode ${bitcode})
    # Its runtime loads no newer code object.
    list(APPEND command --rocm-device-lib-path=${bitcode} -mcode-object-version=4)
    # Its headers and libraries need a macro and two files that later compilers have dropped.
    if(ASSAY_HIP_COMPILER MATCHES "-22$")
      list(APPEND command -D__AMDGCN_WAVEFRONT_SIZE=64)
      foreach(library hip oclc_daz_opt_off)
        list(APPEND command -Xclang -mlink-builtin-bitcode -Xclang ${bitcode}/${library}.bc)
      endforeach()
    endif()
  endif()
  list(TRANSFORM ASSAY_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  set(ASSAY_hip_COMMAND ${command} ${targets} PARENT_SCOPE)

  add_library(assay_hip_runtime INTERFACE)
  target_link_libraries(assay_hip_runtime INTERFACE ${ASSAY_HIP_LIBRARY})
  target_include_directories(assay_hip_runtime SYSTEM INTERFACE ${ASSAY_HIP_INCLUDE})
  target_compile_definitions(assay_hip_runtime INTERFACE __HIP_PLATFORM_AMD__)
endfunction()

foreach(platform IN LISTS wanted)
  if(NOT platform MATCHES "^(hip|cuda)$")
    message(FATAL_ERROR "ASSAY_GPU_PLATFORMS has '${platform}'; give auto, none, hip or cuda")
  endif()
  cmake_language(CALL assay_find_${platform})
  if(TARGET assay_${platform}_runtime)
    list(APPEND ASSAY_GPU_PLATFORMS_FOUND ${platform})
  elseif(NOT ASSAY_GPU_PLATFORMS STREQUAL auto)
    message(FATAL_ERROR "ASSAY_GPU_PLATFORMS has ${platform}, whose toolchain was not found")
  endif()
endforeach()

# assay_device_object(PLATFORM SOURCE OBJECT) compiles for each of the platform's architectures.
function(assay_device_object platform source object)
  cmake_path(GET object PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND sh -c "rm -f *.cubin"
    COMMAND ${ASSAY_${platform}_COMMAND} -std=c++20 -O2 -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d
            -c ${source} -o ${object}
    WORKING_DIRECTORY ${folder} COMMENT "Building the ${platform} kernels" VERBATIM)
endfunction()

# assay_gpu_plugin(NAME SOURCES ... LIBRARIES ...) keeps finding a vendor's libraries once installed.
function(assay_gpu_plugin name)
  assay_plugin(${name} ${ARGN})
  set_target_properties(plugin_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()
