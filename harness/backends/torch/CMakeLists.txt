# One Python file is both backends, so there is nothing to build, and PyTorch is looked for at run time.
set(interpreter "")
if(EXISTS ${ASSAY_TORCH_PYTHON})
  set(interpreter "ASSAY_PEER_PYTHON=${ASSAY_TORCH_PYTHON}\n")
endif()
set(plugins ${PROJECT_BINARY_DIR}/plugins)
file(GENERATE OUTPUT ${plugins}/torch.env CONTENT "${interpreter}")
file(GENERATE OUTPUT ${plugins}/torch-gpu.env CONTENT "ASSAY_TORCH_DEVICE=cuda\n")
foreach(name torch torch-gpu)
  configure_file(backend.py ${plugins}/${name}.py COPYONLY)
  install(FILES ${plugins}/${name}.py ${plugins}/${name}.env DESTINATION ${ASSAY_INSTALL_PLUGINDIR})
endforeach()

if(BUILD_TESTING AND interpreter AND NOT ASSAY_SANITIZE)
  add_test(NAME torch COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/backend_test.yaml
                              --backend torch ${ASSAY_PEER_TEST_OPTIONS})
endif()
