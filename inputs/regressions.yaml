# Problems that once failed somewhere. `assay sweep --save inputs/regressions.yaml` adds to them.
version: 1
require_support: [cpu]
include:
  - public_bugs.yaml
problems:
  - {name: int8-pair-sums-saturate, op: gemm, m: 1, n: 1, k: 64, dtype: "u8:s8:s32"}
  - {name: a-million-phases, op: deconv, ic: 1, oc: 1, input: [2, 2], kernel: 1, stride: 1000}
  - {name: runs-of-phases, op: deconv, batch: 2, groups: 2, ic: 4, oc: 6, input: [2, 3, 2], kernel: 3, stride: 7, dilation: 2, bias: true}
  - {name: phases-and-taps-in-one-pass, op: conv, dir: bwd_data, ic: 2, oc: 2, input: [4, 2, 4], kernel: [4, 2, 4], stride: [2, 1, 2], pre_ops: {wei: [swish]}}
  - {name: phases-on-nine-axes, op: deconv, batch: 2, groups: 2, ic: 4, oc: 4, input: [2, 3, 2], kernel: 4, stride: 2, pad: 1, pre_ops: {wei: [swish]}}
  - {name: gaps-between-phases, op: deconv, batch: 2, groups: 2, ic: 4, oc: 6, input: [2, 2, 2], kernel: 3, stride: 11, dilation: 3, bias: true}
