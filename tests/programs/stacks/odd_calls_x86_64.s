    .text

# No unwind data. The frame holds the address of a function, which is no return address.
    .globl bare_assembly
    .type bare_assembly, @function
bare_assembly:
    push %rbx
    lea bystander+1(%rip), %rbx
    push %rbx
    push %rbx
    call *%rdi
    add $16, %rsp
    pop %rbx
    ret
    .size bare_assembly, .-bare_assembly

# The unwind data misses the second push, and so leads to that address.
    .globl lying_assembly
    .type lying_assembly, @function
lying_assembly:
    .cfi_startproc
    lea bystander+1(%rip), %rax
    push %rax
    .cfi_adjust_cfa_offset 8
    push %rax
1:  dec %rdi
    jnz 1b
    add $16, %rsp
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size lying_assembly, .-lying_assembly

    .section .note.GNU-stack, "", @progbits
