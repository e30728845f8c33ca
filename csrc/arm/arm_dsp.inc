/* What the files of kernels share. They are in assembly because they need all fourteen registers and
 * multiple loads, which GCC does not find from intrinsics. */
#include "arm_dsp.h"

#ifdef __linux__
    .section .note.GNU-stack, "", %progbits
#endif

#ifdef GMMC_ARM_DSP
#include "layout.h"

    .syntax unified
    .thumb

.macro function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
\name:
    push {r4-r11, lr}
.endm

/* The eight weights in r6 and r7, against the inputs in r8 to r11. */
.macro eight_weights sum, is_first
    sxtb16 lr, r6
    sxtb16 r6, r6, ror #8
    .if \is_first
    smuad \sum, lr, r8
    .else
    smlad \sum, lr, r8, \sum
    .endif
    smlad \sum, r6, r9, \sum
    sxtb16 lr, r7
    sxtb16 r7, r7, ror #8
    smlad \sum, lr, r10, \sum
    smlad \sum, r7, r11, \sum
.endm

/* Where a function's fifth argument is once its registers are pushed. */
#define ARGUMENTS 36
#endif
