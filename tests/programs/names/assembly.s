# Functions with no size, a label that is no function, and aliases.
        .text
        .globl  sizeless, second, PMPI_Send, __copy, copy
        .weak   MPI_Send
sizeless:
        mov     $100, %eax
again:
        dec     %eax
        jnz     again
        ret
        .p2align 4
second:
        test    %edi, %edi
        jz      1f
        ret
        .p2align 4
1:      ret
        .p2align 4

        .type   PMPI_Send, @function
        .type   MPI_Send, @function
PMPI_Send:
MPI_Send:
        ret
        .size   PMPI_Send, . - PMPI_Send
        .size   MPI_Send, . - MPI_Send

        .type   __GI_copy, @function
        .type   __copy, @function
        .type   copy, @function
__GI_copy:
__copy:
copy:
        ret
        .size   copy, . - copy
        .section .note.GNU-stack, "", @progbits
