# Imported 2 distinct problems, 2 with repeats.
version: 1
problems:
  - {name: grouped, op: conv, groups: 2, ic: 4, oc: 4, input: [5, 5], kernel: 3, pad: 1, bias: true}
  - {op: gemm, m: 2, n: 4, k: 3, post_ops: [relu]}
