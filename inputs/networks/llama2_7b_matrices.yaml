# The weight matrices that Llama-2-7B reads for each token.
version: 1
defaults: {op: ip, batch: 1}
problems:
  - {name: qkvo_proj, count: 128, ic: 4096, oc: 4096}
  - {name: gate_up_proj, count: 64, ic: 4096, oc: 11008}
  - {name: down_proj, count: 32, ic: 11008, oc: 4096}
  - {name: lm_head, ic: 4096, oc: 32000}
