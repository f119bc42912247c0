// The counterpart of shapes_x86_64.s.
        .macro function name
        .globl \name
        .type \name, %function
\name:
        .endm
        .macro end name
        .size \name, . - \name
        .endm
        .text

function main
        mov w0, #0
        ret
end main

        .macro got_call name
        adrp x2, :got:\name
        ldr x2, [x2, :got_lo12:\name]
        blr x2
        .endm

// If the call returned, the branch after it would close a loop.
        .macro false_edge name, call:vararg
function \name
1:      cbz w0, 2f
        ret
2:      \call
        b 1b
end \name
        .endm

false_edge after_plt_call, bl abort
false_edge after_got_call, got_call exit
false_edge after_stack_check, bl __stack_chk_fail
false_edge after_local_call, bl forwards_failure
false_edge after_returning_call, bl main
false_edge after_call_that_runs_on, bl runs_on

function fails
        bl abort
end fails

function forwards_failure
        b fails
end forwards_failure

function runs_on
        mov w0, #0
end runs_on

function spilled_base
        stp x29, x30, [sp, #-32]!
        adrp x1, .Lspilled
        add x1, x1, :lo12:.Lspilled
        stp x0, x1, [sp, #16]
1:      bl main
        cmp w0, #2
        b.hi 4f
        ldr x1, [sp, #24]
        ldrh w0, [x1, w0, uxtw #1]
        adr x1, 2f
        add x0, x1, w0, sxth #2
        br x0
2:      add x19, x19, #1
3:      add x19, x19, #1
        b 1b
4:      ldp x29, x30, [sp], #32
        ret
end spilled_base
        .section .rodata
        .balign 2
.Lspilled:
        .hword 0, (3b - 2b) / 4, (1b - 2b) / 4
        .text

// The byte after the table leads into the middle of a block, and from there to a false loop.
function table_without_bound
        adrp x1, .Lfirst
        add x1, x1, :lo12:.Lfirst
1:      ldrb w0, [x1, w0, uxtw]
        adr x2, 2f
        add x0, x2, w0, sxtb #2
        br x0
2:      ret
3:      ret
end table_without_bound
        .section .rodata
.Lfirst:
        .byte 0, (3b - 2b) / 4, (1b - 2b) / 4
        .text

function unresolved
        stp x29, x30, [sp, #-16]!
1:      subs x0, x0, #1
        b.ne 1b
        bl main
        ldr x1, [x19]
        br x1
2:      subs x2, x2, #1
        b.ne 2b
        ldp x29, x30, [sp], #16
        ret
end unresolved

function undecoded
1:      subs x0, x0, #1
        .inst 0x02000000
        b.ne 1b
        ret
end undecoded

function padded_rotation
        b 2f
        nop
        nop
1:      add x1, x1, #1
2:      cmp x0, x1
        b.ne 1b
        ret
end padded_rotation

function nest_with_one_header
        mov x2, #0
1:      add x2, x2, #1
        cmp x2, x0
        b.ne 1b
        subs x1, x1, #1
        b.eq 2f
        mov x2, #0
        b 1b
2:      ret
end nest_with_one_header

function loops_that_enter_each_other
        cbz w0, 2f
1:      cbnz x0, 1b
2:      cbz x1, 1b
        b 2b
end loops_that_enter_each_other

        .section .note.GNU-stack, "", %progbits
