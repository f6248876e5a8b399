version: 1
name: written
include:
  - {file: imported.yaml, name: imported-int8, set: {dtype: "u8:s8:u8"}}
defaults: {op: conv, batch: 2}
problems:
  - {name: stem, count: 3, ic: 3, oc: 4, input: [6, 5], kernel: 3, stride: 2, pad: 3, dir: bwd_weights}
require_support: [cpu]
known_failures:
  - {backend: mine, match: {m: 17}, reason: it exits}
