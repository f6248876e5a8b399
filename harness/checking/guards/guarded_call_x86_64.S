// uint64_t assay_guarded_call(plan, call, message, entry): see guarded_call.cpp.
// Each callee-saved register carries a mark through the call. Only rsp is trusted afterwards.
#define MARK 0x5a17c0de6b3e9d00
#define MXCSR_CONTROL 0xffc0  // The low six bits are status flags, which any call may set.
#define DIRECTION_FLAG 0x400

  .intel_syntax noprefix
  .text
  .globl assay_guarded_call
  .hidden assay_guarded_call
  .type assay_guarded_call, @function

// Sets bit number `bit` of edx if the last comparison found a difference.
.macro note_difference bit
  setne sil
  movzx esi, sil
  shl esi, \bit
  or edx, esi
.endm

assay_guarded_call:
  .cfi_startproc
  .set bit, 0
  .irp saved, rbx, rbp, r12, r13, r14, r15
    push \saved
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \saved, 0
    movabs \saved, MARK + bit
    .set bit, bit + 1
  .endr
  sub rsp, 24
  .cfi_adjust_cfa_offset 24
  stmxcsr [rsp]
  fnstcw [rsp + 4]

  call rcx

  mov eax, eax
  xor edx, edx
  .set bit, 0
  .irp saved, rbx, rbp, r12, r13, r14, r15
    movabs rcx, MARK + bit
    cmp \saved, rcx
    note_difference bit
    .set bit, bit + 1
  .endr

  stmxcsr [rsp + 8]
  mov ecx, [rsp + 8]
  xor ecx, [rsp]
  test ecx, MXCSR_CONTROL
  note_difference 6
  ldmxcsr [rsp]

  fnstcw [rsp + 8]
  mov cx, [rsp + 8]
  cmp cx, [rsp + 4]
  note_difference 7
  fldcw [rsp + 4]

  pushfq
  pop rcx
  test ecx, DIRECTION_FLAG
  note_difference 8
  cld

  shl rdx, 32
  or rax, rdx
  add rsp, 24
  .cfi_adjust_cfa_offset -24
  .irp saved, r15, r14, r13, r12, rbp, rbx
    pop \saved
    .cfi_adjust_cfa_offset -8
  .endr
  ret
  .cfi_endproc
  .size assay_guarded_call, . - assay_guarded_call

  .section .note.GNU-stack, "", %progbits
