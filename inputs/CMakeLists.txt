if(BUILD_TESTING)
  foreach(suite smoke conformance regressions)
    add_test(NAME suite_${suite}
             COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/${suite}.yaml --backend cpu --jobs 2)
  endforeach()

  # With this seed, right f32 sums stray further than they would by chance, or overflow.
  add_test(NAME suite_false_alarms COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/false_alarms.yaml
                                           --seed 31 --threads 1 --require-support)

  # Answers computed by PyTorch. Each answer of a `wrong` suite has a planted fault, and must fail.
  foreach(suite right quantised fused)
    add_test(NAME vectors_${suite}
             COMMAND assay check ${CMAKE_CURRENT_SOURCE_DIR}/vectors/${suite}.yaml --backend file
                     --backend reference --require-support --jobs 2)
  endforeach()
  foreach(suite wrong quantised_wrong fused_wrong)
    add_test(NAME vectors_${suite}
             COMMAND ${PROJECT_SOURCE_DIR}/ci/all_fail $<TARGET_FILE:assay>
                     ${CMAKE_CURRENT_SOURCE_DIR}/vectors/${suite}.yaml)
  endforeach()
endif()

install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DATADIR}/assay/inputs
        FILES_MATCHING PATTERN "*.yaml" PATTERN "*.json" PATTERN "*.safetensors")
