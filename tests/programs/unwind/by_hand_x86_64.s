# Frames as assembly kernels build them, with no unwind data or with a blank description.
    .text
    .globl by_hand
    .type by_hand, @function
by_hand:
    push %rbx
    mov %rdi, %rbx
    call page_aligned
    mov %rbx, %rdi
    call blank_description
    mov %rbx, %rdi
    call old_top_in_slot
    mov %rbx, %rdi
    pop %rbx
    jmp after_no_return
    .size by_hand, . - by_hand

    .type page_aligned, @function
page_aligned:
    sub $96, %rsp
    mov %rbx, (%rsp)
    mov %rbp, 8(%rsp)
    mov %rsp, %rbx
    sub $20000, %rsp
    and $-4096, %rsp
    mov $3, %ebp
1:  dec %ebp
    jnz 1b
    call *%rdi
    mov %rbx, %rsp
    mov (%rsp), %rbx
    mov 8(%rsp), %rbp
    add $96, %rsp
    ret
    .size page_aligned, . - page_aligned

blank_description:
    .cfi_startproc
    push %rbp
    push %r12
    sub $24, %rsp
    xor %ebp, %ebp
    call *%rdi
    add $24, %rsp
    pop %r12
    pop %rbp
    ret
    .cfi_endproc

    .p2align 4
old_top_in_slot:
    mov %rsp, %rax
    sub $256, %rsp
    and $-64, %rsp
    mov %rax, 32(%rsp)
    mov %rbp, 40(%rsp)
    xor %ebp, %ebp
    call *%rdi
    mov 40(%rsp), %rbp
    mov 32(%rsp), %rsp
    ret

# The code after the call belongs to a path with no frame.
    .type after_no_return, @function
after_no_return:
    test %rdi, %rdi
    jnz 2f
    push %rax
    call abort@PLT
1:  ret
2:  push %rax
    call *%rdi
    pop %rax
    jmp 1b
    .size after_no_return, . - after_no_return

    .section .note.GNU-stack, "", @progbits
