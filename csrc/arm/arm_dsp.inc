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

/* Where a function's fifth argument is once its registers are pushed. */
#define ARGUMENTS 36
#endif
