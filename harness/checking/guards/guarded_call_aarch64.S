// uint64_t assay_guarded_call(plan, call, message, entry): see guarded_call.cpp.
// Each callee-saved register carries a mark through the call. Only sp is trusted afterwards.
#define FRAME 176  // Bytes: x19 to x30, d8 to d15, and FPCR.
#define SAVED_FPCR 160

  .text
  .globl assay_guarded_call
  .hidden assay_guarded_call
  .type assay_guarded_call, %function

// The mark for the result's bit number `bit`, in x9.
.macro make_mark bit
  mov x9, #0x9d00 + \bit
  movk x9, #0x6b3e, lsl #16
  movk x9, #0xc0de, lsl #32
  movk x9, #0x5a17, lsl #48
.endm

// Sets bit number `bit` of the upper half of x0 if `value` differs from x9.
.macro note_difference value, bit
  cmp \value, x9
  cset x11, ne
  orr x0, x0, x11, lsl #32 + \bit
.endm

assay_guarded_call:
  .cfi_startproc
  sub sp, sp, #FRAME
  .cfi_adjust_cfa_offset FRAME
  .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    str x\n, [sp, #8 * (\n - 19)]
    .cfi_rel_offset x\n, 8 * (\n - 19)
    make_mark (\n - 19)
    mov x\n, x9
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    str d\n, [sp, #8 * (\n + 4)]
    .cfi_rel_offset d\n, 8 * (\n + 4)
    make_mark (\n + 3)
    fmov d\n, x9
  .endr
  mrs x9, fpcr
  str x9, [sp, #SAVED_FPCR]

  blr x3

  mov w0, w0
  .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    make_mark (\n - 19)
    note_difference x\n, (\n - 19)
    ldr x\n, [sp, #8 * (\n - 19)]
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    make_mark (\n + 3)
    fmov x10, d\n
    note_difference x10, (\n + 3)
    ldr d\n, [sp, #8 * (\n + 4)]
  .endr

  // Writing it is slow on some cores, so it is written only where it has changed.
  ldr x9, [sp, #SAVED_FPCR]
  mrs x10, fpcr
  note_difference x10, 19
  b.eq 1f
  msr fpcr, x9
1:
  ldr x30, [sp, #88]
  add sp, sp, #FRAME
  .cfi_adjust_cfa_offset -FRAME
  ret
  .cfi_endproc
  .size assay_guarded_call, . - assay_guarded_call

  .section .note.GNU-stack, "", %progbits
