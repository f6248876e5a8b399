# The experts of Mixtral-8x7B, with 4-bit weights (AWQ). Each token goes to two of the eight.
# The splits are made up: an uneven one for a prompt of 128 tokens, and one token's.
version: 1
defaults: {op: gemm, preset: awq, trans_b: true, constant_weights: true}
problems:
  - {name: prefill-gate_up, count: 64, m: 256, n: 14336, k: 4096, row_groups: [41, 22, 35, 9, 58, 27, 46, 18]}
  - {name: prefill-down, count: 32, m: 256, n: 4096, k: 14336, row_groups: [41, 22, 35, 9, 58, 27, 46, 18]}
  - {name: decode-gate_up, count: 64, m: 2, n: 14336, k: 4096, row_groups: [0, 0, 1, 0, 0, 0, 1, 0]}
  - {name: decode-down, count: 32, m: 2, n: 4096, k: 14336, row_groups: [0, 0, 1, 0, 0, 0, 1, 0]}
