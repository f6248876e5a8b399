#!/usr/bin/env bash
# Completion of assay's commands and options. They are read from --help, so they match the program.
# In zsh: autoload -U +X bashcompinit && bashcompinit, then source this file.

_assay() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} choices=''
  program=${program/#\~/$HOME}
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help 2> /dev/null | sed -nE '/^Subcommands/,/^$/s/^  ([a-z]+) .*/\1/p')
    choices+=' --help --version'
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2> /dev/null |
      sed -nE 's/^  (-[a-z],)?(--[a-z-]+).*/\2/p')
  else
    case ${COMP_WORDS[COMP_CWORD - 1]} in
      --from) choices='auto benchdnn-conv benchdnn-deconv benchdnn-ip benchdnn-matmul
                       onednn-verbose miopen rocblas ck cutlass onnx' ;;
      --to) choices='benchdnn miopen' ;;
      --format) choices='html md junit csv' ;;
      --op) choices='conv deconv ip gemm qlinearconv' ;;
      --isa) choices='all portable avx2 avx2_vnni avx2_vnni_2 avx512_core avx512_core_vnni
                      avx512_core_bf16 avx512_core_fp16 avx512_core_amx avx512_core_amx_fp16
                      avx10_2 avx10_2_amx_2 neon gfx90a gfx942 gfx950 gfx1100 gfx1201 sm_80 sm_90
                      gpu_generic' ;;
      --backend | --against) choices='cpu gpu gpu-sim reference file onednn onnxruntime blas gpu-blas gpu-dnn' ;;
    esac
  fi
  # Where nothing matches, the shell offers file names.
  COMPREPLY=()
  local choice
  while read -r choice; do
    [[ -z $choice ]] || COMPREPLY+=("$choice")
  done < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _assay assay
