# 5,000 units that all claim one list of 4,000 ranges.
    .text
    .globl entry
    .type entry, @function
entry:
.Lentry:
    ret
    .size entry, . - entry

    .section .debug_abbrev, "", @progbits
    .byte 1, 0x11, 0    # DW_TAG_compile_unit, with no children
    .byte 0x11, 0x01    # DW_AT_low_pc, as an address
    .byte 0x55, 0x17    # DW_AT_ranges, as an offset
    .byte 0, 0, 0

    .section .debug_info, "", @progbits
    .rept 5000
    .long 20
    .short 4
    .long 0
    .byte 8, 1
    .quad .Lentry
    .long 0
    .endr

    .section .debug_ranges, "", @progbits
    .rept 4000
    .quad 0, 1
    .endr
    .quad 0, 0

    .section .note.GNU-stack, "", @progbits
