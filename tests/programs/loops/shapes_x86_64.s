# Graphs whose exact shape matters, so that no compiler is asked for them.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm
        .macro end name
        .size \name, . - \name
        .endm
        .text

function main
        xor %eax, %eax
        ret
end main

# If the call returned, the jump after it would close a loop.
        .macro false_edge name, call:vararg
function \name
1:      test %edi, %edi
        jz 2f
        \call
2:      dec %esi
        jz 3f
        ret
3:      \call
4:      jmp 1b
end \name
        .endm

false_edge after_plt_call, call abort@PLT
false_edge after_got_call, call *exit@GOTPCREL(%rip)
false_edge after_stack_check, call __stack_chk_fail@PLT
false_edge after_local_call, call forwards_failure
false_edge after_returning_call, call main
false_edge after_call_that_runs_on, call runs_on

function fails
        call abort@PLT
end fails

function forwards_failure
        jmp fails
end forwards_failure

function runs_on
        xor %eax, %eax
end runs_on

function spilled_base
        push %rbx
        sub $16, %rsp
        lea .Lspilled(%rip), %rax
        mov %rax, 8(%rsp)
1:      call main
        push %rax
        cmpl $2, (%rbx)
        ja 4f
        mov 16(%rsp), %rdx
        mov (%rbx), %ecx
        pop %rax
        movslq (%rdx,%rcx,4), %rcx
        add %rdx, %rcx
        notrack jmp *%rcx
2:      inc %rbx
3:      inc %rbx
        jmp 1b
4:      add $24, %rsp
        pop %rbx
        ret
end spilled_base
        .section .rodata
.Lspilled:
        .long 2b - .Lspilled, 3b - .Lspilled, 1b - .Lspilled
        .long 4b - .Lspilled
        .text

# Read from this table's base, the next table's first entry would lead to the false case.
function table_without_bound
        lea .Lfirst(%rip), %rdx
1:      movslq (%rdx,%rdi,4), %rax
        add %rdx, %rax
        jmp *%rax
2:      ret
3:      ret
        .byte 0xe9
        .long 1b - . - 4
end table_without_bound

function next_table
        lea .Lnext(%rip), %rdx
        .set .Lmimic, 3b + 1 + 8
        .skip .Lmimic - ., 0x90
        ret
end next_table
        .section .rodata
.Lfirst:
        .long 2b - .Lfirst, 3b - .Lfirst
.Lnext: .long .Lmimic - .Lnext
        .text

function unresolved
        push %rbx
1:      dec %rdi
        jnz 1b
        call main
        jmp *(%rsi)
2:      dec %rdx
        jnz 2b
        pop %rbx
        ret
end unresolved

function undecoded
1:      dec %rdi
        .byte 0x06, 0x07
        jnz 1b
        ret
end undecoded

function data_between_code
        jmp 1f
        .byte 0x48, 0xb8
1:      dec %rdi
        jnz 1b
        xor %eax, %eax
        xor %edx, %edx
        ret
end data_between_code

function skips_prefix
1:      test %esi, %esi
        je 2f
        lock
2:      cmpxchg %edx, (%rdi)
        jne 1b
        ret
end skips_prefix

function padded_rotation
        jmp 2f
        .nops 11
1:      inc %rax
2:      cmp %rax, %rdi
        jne 1b
        ret
end padded_rotation

function nest_with_one_header
        xor %eax, %eax
1:      inc %rax
        cmp %rax, %rdi
        jne 1b
        dec %rsi
        jz 2f
        xor %eax, %eax
        jmp 1b
2:      ret
end nest_with_one_header

function loops_that_enter_each_other
        test %edi, %edi
        jz 2f
1:      dec %rdi
        jnz 1b
2:      dec %rsi
        jz 1b
        jmp 2b
end loops_that_enter_each_other

        .section .note.GNU-stack, "", @progbits
