version: 1
matrix:
  preset: [gptq, q4_0, rowwise_f8, rowwise_int8, deepseek_f8, mxfp8, mxfp4, mxfp8_weights, mxfp4_weights, nvfp4]
problems:
  - {name: decode, op: ip, batch: 1, ic: 256, oc: 48, constant_weights: true}
  - {name: partial-blocks, op: gemm, m: 7, n: 35, k: 141}
  - {name: experts, op: gemm, m: 20, n: 17, k: 64, row_groups: [3, 0, 17]}
