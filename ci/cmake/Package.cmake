# `cpack` in the build folder makes a tarball and, where dpkg is, a .deb: both of all that installs.
install(FILES harness/cli/completion.bash RENAME assay
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY optimized/example/ DESTINATION ${CMAKE_INSTALL_DATADIR}/assay/library_example)
install(CODE "set(source \"${PROJECT_SOURCE_DIR}\")
              set(manual \"${CMAKE_INSTALL_DATADIR}/doc/assay\")")
install(SCRIPT ci/cmake/InstallManual.cmake)

set(CPACK_PACKAGE_NAME assay)
set(CPACK_PACKAGE_VENDOR Assay)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Checks and times deep-learning kernels")
set(CPACK_PACKAGE_DESCRIPTION
    "A validation suite and harness for convolutions and matrix products, and a kernel library.")
set(CPACK_PACKAGE_CONTACT "The Assay project" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_GENERATOR TGZ)

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The peers are no dependency: without its library, a peer's backend reports itself missing.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${ASSAY_PEERS_PREFIX}/lib)
  # What find_package(Assay COMPONENTS optimized) looks for, and what emulation loads.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libfmt-dev, libtbb-dev, nlohmann-json3-dev, libllvm22 | libllvm21 | libllvm20 | libllvm19")
endif()
include(CPack)
