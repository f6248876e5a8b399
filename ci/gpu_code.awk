# Judges one architecture's listing for ci/gpu_code. Its lines are "kernel N", "label NAME",
# "op NAME [TARGET]" and "spills COUNT".
#
# Kernels are numbered as in optimized/gpu/instances.h: five others, then four tiles for each atom,
# and then Hopper's six. `list` has each atom's instruction, or "-". `lean_loops` of the bf16 GEMM's four dense loops,
# one for each orientation, must have at most one other instruction for two matrix instructions.
function fail(kernel, why) { print architecture ": kernel " kernel " " why; failed = 1 }

function is_built(atom, tile) {
  if (atom < 4 && architecture ~ /^sm_/) return tile == 1
  return tile < 3 || ((atom == 5 || atom == 6) && architecture !~ /^gfx1/)
}

function count(pattern, first, last,    i, n) {
  for (i = first; i <= last; i++) n += ops[i] ~ pattern
  return n
}

# The instructions from `first` to a branch back there. The dense loops are the GEMM's four leanest
# innermost ones.
function note_loop(first, last,    size, matrix, i) {
  size = last - first + 1
  if (size > 1000) return
  matrix = count(MATRIX, first, last)
  if (kernel == GEMM && matrix && count(WIDE_LOAD, first, last) && last_loop_end < first) {
    ratio = (size - matrix - count(SHARED_LOAD, first, last)) / matrix
    for (i = ++loops; i > 1 && ratios[i - 1] > ratio; i--) ratios[i] = ratios[i - 1]
    ratios[i] = ratio
  }
  # Serialised, each wgmma would have a wait of its own.
  if (count(WGMMA, first, last) == 4 && count(WGMMA_WAIT, first, last) == 1) pipelined[kernel, wgmmas[kernel]] = 1

  # A store has eight outputs, and each first went to shared memory in one instruction.
  if (kernel == GEMM && count(WIDE_STORE, first, last) == 1 && count(TO_BF16, first, last) >= 4) {
    if (!epilogue || size / 2 + 4 < epilogue) epilogue = size / 2 + 4
  }
}

BEGIN {
  GEMM = 5 + 4 * 5 + (architecture ~ /^gfx1/ ? 2 : 3)
  HOPPER = 5 + 4 * 9
  MATRIX = "^([HIQ]MMA|v_mfma_|v_wmma_)"
  WGMMA = "^[HI]GMMA"
  WGMMA_WAIT = "^WARPGROUP\\.DEPBAR"
  SHARED_LOAD = "^(LDS|ds_read|ds_load)"
  WIDE_LOAD = "^(LDGSTS.*\\.128|global_load_(dwordx4|b128))$"
  WIDE_STORE = "^(STG\\.E\\.128|global_store_(dwordx4|b128))$"
  TO_BF16 = "^(F2FP\\.BF16|v_cvt_pk_bf16|v_add3_u32)"
}

$1 == "kernel" { kernel = $2; size = last_loop_end = 0; split("", labels) }
$1 == "label" { labels[$2] = size + 1 }
$1 == "spills" { spills[kernel] += $2 }
$1 == "op" {
  ops[++size] = $2
  if ($2 ~ MATRIX) used[kernel, $2 ~ /^v_/ ? substr($2, 8) : substr($2, 1, 4)]++
  if ($2 ~ /^UTMALDG/) copies[kernel]++
  if ($2 ~ /^USETMAXREG/) shares[kernel]++
  if ($2 ~ WGMMA) wgmmas[kernel]++
  if ($3 in labels) {
    note_loop(labels[$3], size)
    last_loop_end = size
  }
}

END {
  atoms = split(list, wanted, " ")
  for (atom = 0; atom < atoms; atom++) {
    for (tile = 0; wanted[atom + 1] != "-" && tile < 4; tile++) {
      if (!is_built(atom, tile)) continue
      kernel = 5 + 4 * atom + tile
      if (!used[kernel, wanted[atom + 1]]) fail(kernel, "has no " wanted[atom + 1])
      if (!(kernel in spills)) fail(kernel, "has no record of its spills")
      checked++
    }
  }
  for (kernel = HOPPER; architecture == "sm_90a" && kernel < HOPPER + 6; kernel++) {
    if (!wgmmas[kernel] || !copies[kernel]) fail(kernel, "lacks wgmma or tensor copies")
    if (shares[kernel] != 2) fail(kernel, "does not share out its registers")
    for (i = 4; i <= wgmmas[kernel]; i += 4) if (!pipelined[kernel, i]) fail(kernel, "has serialised wgmma")
    checked++
  }
  for (kernel in spills) if (spills[kernel] > 0) fail(kernel, "spills")
  if (loops < 4) fail(GEMM, "has " loops + 0 " loops of 128-bit loads and matrix instructions, not 4")
  for (i = 1; i <= 4 && i <= loops; i++) {
    if (i <= lean_loops && ratios[i] > 0.5) fail(GEMM, "has a loop with " ratios[i] " other instructions for each")
    shown = shown sprintf(" %.2f", ratios[i])
  }
  if (!epilogue) fail(GEMM, "has no loop that stores bf16 in 128 bits")
  if (epilogue > 40) fail(GEMM, "takes " epilogue " instructions for four outputs")
  if (!failed) print architecture ": " checked " kernels use matrix instructions; none spills"
  print "  bf16 GEMM: other instructions for each matrix one:" shown "; for four outputs: " epilogue
  exit failed
}
