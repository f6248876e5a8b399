# Problems on which a bound once failed a right kernel, with --seed 31 --threads 1.
version: 1
problems:
  # Finite terms overflow, and meet the opposite infinity.
  - {name: case-20265, op: conv, ic: 9, oc: 4, input: [3], kernel: 2, dtype: "f32:bf16:u8", pre_ops: {wei: [abs, log]}}
  # A stride of 0 repeats the bias gradient's terms, and their rounding errors.
  - {name: case-21047, op: deconv, dir: bwd_weights, ic: 1, oc: 1, input: [28, 1], kernel: [1, 4], stride: [2, 1],
     pad: [0, 1], output_padding: [0, 1], strides: {dst: [472, 1, 118, 0, 472]}, bias: true}
