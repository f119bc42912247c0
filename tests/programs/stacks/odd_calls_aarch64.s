    .text

// No unwind data. The frame holds the address of a function, which is no return address.
    .globl bare_assembly
    .type bare_assembly, %function
bare_assembly:
    sub sp, sp, #32
    adr x1, bystander+4
    stp x1, x1, [sp]
    str x30, [sp, #24]
    blr x0
    ldr x30, [sp, #24]
    add sp, sp, #32
    ret
    .size bare_assembly, .-bare_assembly

// The unwind data names the wrong slot, and so leads to that address.
    .globl lying_assembly
    .type lying_assembly, %function
lying_assembly:
    .cfi_startproc
    adr x1, bystander+4
    stp x1, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -16
1:  subs x0, x0, #1
    b.ne 1b
    add sp, sp, #16
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    ret
    .cfi_endproc
    .size lying_assembly, .-lying_assembly

    .section .note.GNU-stack, "", %progbits
