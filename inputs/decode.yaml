# Decoding, whose weights are never in a cache:
#   assay bench decode --cache cold --against onednn --tune-peers
version: 1
include:
  - {file: networks/llama2_7b_matrices.yaml, name: int8-1, set: {dtype: "u8:s8:s32"}}
  - {file: networks/llama2_7b_matrices.yaml, name: int8-16, set: {dtype: "u8:s8:s32", batch: 16}}
  - {file: networks/llama2_7b_matrices.yaml, name: q4_0-1, set: {preset: q4_0}}
  - {file: networks/llama2_7b_matrices.yaml, name: q4_0-16, set: {preset: q4_0, batch: 16}}
  - {file: networks/llama2_7b_matrices.yaml, name: u4-1, set: {preset: awq, dtype: "f32:u4:f32"}}
  - {file: networks/llama2_7b_matrices.yaml, name: mxfp4-1, set: {preset: mxfp4_weights, dtype: "f32:f4_e2m1:f32"}}
