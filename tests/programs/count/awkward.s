# Loops that a careless rewriting would break. Each takes a count and returns a checksum.
    .text
    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm

# Every flag, %rax and the red zone are live where blocks begin.
function live_flags
    xor %eax, %eax
    xor %edx, %edx
    mov %rdi, %rcx
    mov %rdi, -8(%rsp)
    mov %rdi, -128(%rsp)
    movabs $0x9e3779b97f4a7c15, %r8
1:  jo 2f
    lea 1(%rdx), %rdx
2:  js 3f
    lea 3(%rdx,%rdx), %rdx
3:  jp 4f
    lea 5(%rdx), %rdx
4:  jz 5f
    lea 7(%rdx), %rdx
5:  adc %r8, %rax
    loop 1b
    add %rdx, %rax
    add -8(%rsp), %rax
    add -128(%rsp), %rax
    ret
    .size live_flags, . - live_flags

# The loop starts at the entry, and has distances that an immediate follows.
function relative
    addq $3, total(%rip)
    imul $1001, total(%rip), %rax
    lea -1(%rdi), %rcx
    mov %rcx, %rdi
    jrcxz 1f
    jmp relative
1:  ret
    .size relative, . - relative

# No jump fits into the header, to which a call returns, so only the flow tells its count.
function cramped
    push %rbx
    mov %rdi, %rbx
    xor %eax, %eax
    lea nothing(%rip), %rsi
    call *%rsi
1:  call *%rsi
2:  sqrtsd %xmm0, %xmm0
    sqrtsd %xmm0, %xmm0
    dec %rbx
    jz 3f
    test $1, %bl
    jz 4f
    jmp 1b
4:  inc %rax
    jmp 2b
3:  pop %rbx
    ret
    .size cramped, . - cramped

function nothing
    ret
    .size nothing, . - nothing

function with_data
    mov %rdi, %rax
1:  imul %rdi, %rax
    sqrtsd %xmm0, %xmm0
    dec %rdi
    jnz 1b
    ret
    .byte 0x06, 0x07
    .size with_data, . - with_data

# A jump at its entry would cover the place that `borrower` comes back to.
function lender
    xor %eax, %eax
1:  add %rdi, %rax
2:  sqrtsd %xmm0, %xmm0
    cmp $5, %rdi
    je borrower
    dec %rdi
    jnz 2b
    ret
    .size lender, . - lender

function borrower
    dec %rdi
    jmp 1b
    .size borrower, . - borrower

    .data
total:
    .quad 0
    .section .note.GNU-stack, "", @progbits
