// Frames as assembly kernels build them, with no unwind data or with a blank description.
    .text
    .globl by_hand
    .type by_hand, %function
by_hand:
    stp x19, x30, [sp, -16]!
    mov x19, x0
    bl kernel
    mov x0, x19
    bl invoke
    mov x0, x19
    bl link_in_register
    mov x0, x19
    ldp x19, x30, [sp], 16
    b aligned
    .size by_hand, . - by_hand

// As OpenBLAS: a leaf that saves and then uses the frame register.
kernel:
    .cfi_startproc
    sub sp, sp, 176
    stp d8, d9, [sp]
    stp x18, x19, [sp, 80]
    str x29, [sp, 160]
    mov x19, 3
    mov x29, 0
1:  subs x19, x19, 1
    b.ne 1b
    ldr x29, [sp, 160]
    ldp x18, x19, [sp, 80]
    add sp, sp, 176
    ret
    .cfi_endproc

// As libomp's __kmp_invoke_microtask: room for a number of arguments known only at run time.
invoke:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    mov x29, sp
    and x9, x0, 4
    add x9, x9, 1
    sub sp, sp, x9, lsl 4
    blr x0
    mov sp, x29
    ldp x29, x30, [sp], 16
    ret
    .cfi_endproc

    .type link_in_register, %function
link_in_register:
    str x20, [sp, -16]!
    mov x20, x30
    blr x0
    mov x30, x20
    ldr x20, [sp], 16
    ret
    .size link_in_register, . - link_in_register

    .type aligned, %function
aligned:
    stp x21, x30, [sp, -16]!
    mov x21, sp
    sub x9, sp, 512
    and sp, x9, -256
    blr x0
    mov sp, x21
    ldp x21, x30, [sp], 16
    ret
    .size aligned, . - aligned

    .section .note.GNU-stack, "", %progbits
