/* The kernels that arm_power_spectrum.h and arm_filter_bank.h declare. */
#include "arm_dsp.inc"

#ifdef GMMC_ARM_DSP

/* Transform. Throughout, lr holds the rounding constant. */

/* (a, b) = (a + b, a - b) */
.macro sum_and_difference a, b
    add \a, \b
    sub \b, \a, \b, lsl #1
.endm

/* Rotates by the twiddle at `angle`, and steps that on. Uses r4, r5 and r11. */
.macro rotate re, im, angle, step
    ldrsh r5, [\angle, #2]
    ldrsh r4, [\angle], #\step
    mla r11, \re, r4, lr
    mla \re, \re, r5, lr
    mls r11, \im, r5, r11
    mla \im, \im, r4, \re
    asr \re, r11, #12
    asr \im, \im, #12
.endm

/* From a, b, c, d in r4-r11, to first (r4, r5), second (r6, r7), third (r8, r9) and fourth (r10, r12). */
.macro butterfly
    sum_and_difference r4, r8
    sum_and_difference r5, r9
    sum_and_difference r6, r10
    sum_and_difference r7, r11
    sum_and_difference r4, r6
    sum_and_difference r5, r7
    add r12, r9, r10
    sub r9, r10
    sub r10, r8, r11
    add r8, r11
.endm

/* Steps r0 on by one value, and leaves the last three outputs in registers. */
.macro start_butterfly quarter
    ldrd r4, r5, [r0]
    ldrd r6, r7, [r0, #8 * \quarter]
    ldrd r8, r9, [r0, #16 * \quarter]
    ldrd r10, r11, [r0, #24 * \quarter]
    butterfly
    stm r0!, {r4, r5}
.endm

.macro finish_butterfly quarter
    strd r6, r7, [r0, #8 * \quarter - 8]
    strd r8, r9, [r0, #16 * \quarter - 8]
    strd r10, r12, [r0, #24 * \quarter - 8]
.endm

/* The stack holds the twiddles, then the end of z. Three butterflies make one turn of the inner loop. */
.macro radix4_stage quarter
    .set step, 256 / \quarter
1:  start_butterfly \quarter
    finish_butterfly \quarter
    ldr r4, [sp]
    add r1, r4, #step
    add r2, r4, #2 * step
    add r3, r4, #3 * step
2:  .rept 3
    start_butterfly \quarter
    rotate r6, r7, r2, 2 * step
    rotate r8, r9, r1, step
    rotate r10, r12, r3, 3 * step
    finish_butterfly \quarter
    .endr
    ldrd r4, r5, [sp]
    .if \quarter > 4
    add r4, #256
    cmp r1, r4
    bne 2b
    .endif
    add r0, #24 * \quarter
    cmp r0, r5
    bne 1b
    sub r0, #1024
.endm

/* Windows a pair of samples, in place. */
.macro windowed re, im
    smulbb r4, \re, \im
    smultt \im, \re, \im
    asr \re, r4, r2
    asr \im, \im, r2
.endm

/* `im` has been shifted left by 13. */
.macro energy_of re, im
    pkhtb \re, \im, \re, asr #3
    smuad \re, \re, \re
.endm

function gmmc_dsp_transform
    ldr r10, [sp, #ARGUMENTS]
    add r12, r10, #1024
    push {r3, r12}
    sub r12, #512
    mov lr, #2048
1:  .rept 2
    ldr r8, [r0, #256]
    ldr r9, [r1, #256]
    ldr r6, [r0], #4
    ldr r7, [r1], #4
    windowed r6, r7
    windowed r8, r9
    sum_and_difference r6, r8
    sum_and_difference r7, r9
    rotate r8, r9, r3, 8
    strd r8, r9, [r10, #512]
    stm r10!, {r6, r7}
    .endr
    cmp r10, r12
    bne 1b

    sub r0, r10, #512
    radix4_stage 16
    radix4_stage 4
    add r1, r0, #1024
1:  .rept 2
    ldm r0, {r4-r11}
    butterfly
    stm r0!, {r4-r10, r12}
    .endr
    cmp r0, r1
    bne 1b

    /* r0 is z, r1 runs over the reversed bins, r2 is the last one, r3 the twiddle.
     * r10 and r12 fill the powers from each end. */
    sub r0, #1024
    ldr r3, [sp]
    ldr r10, [sp, #8 + ARGUMENTS + 4]
    add r3, #4
    add r12, r10, #512
    ldr r1, =gmmc_reversed_bits
    movs r2, #0
1:  .rept 4
    /* Reversed, 128 - bin is 127 less the reverse of bin - 1. */
    sub r4, r0, r2, lsl #3
    ldrd r8, r9, [r4, #1016]
    ldrb r2, [r1, #2]!
    add r4, r0, r2, lsl #3
    ldrd r6, r7, [r4]
    sub r4, r8, r6
    add r5, r7, r9
    add r6, r8
    sub r7, r9
    asr r8, r5, #1
    asr r9, r4, #1
    rotate r8, r9, r3, 4
    add r5, r8, r6, asr #1
    rsb r6, r8, r6, asr #1
    asrs r7, #1
    lsl r9, #13
    add r8, r9, r7, lsl #13
    rsb r7, r9, r7, lsl #13
    energy_of r5, r8
    energy_of r6, r7
    str r5, [r10, #4]!
    str r6, [r12, #-4]!
    .endr
    cmp r10, r12
    bne 1b
    pop {r2-r11, pc}
    .ltorg

/* Filter bank. r4 and r5 are the edges, r6 is the total, and r7 and r8 are the rise, in Q8. */

.macro add_bin
    ldr r4, [r10], #4
    ldrh lr, [r11], #2
    add r6, r4
    umlal r7, r8, r4, lr
.endm

function gmmc_dsp_filter_bank
    ldr r12, [sp, #ARGUMENTS]
    ldrh r5, [r2], #2
    movs r6, #0
1:  mov r4, r5
    ldrh r5, [r2], #2
    movs r7, #0
    mov r8, r7
    subs r9, r5, r4
    ble 3f
    add r10, r0, r4, lsl #2
    add r11, r1, r4, lsl #1
    lsrs r9, #1
    bcs 4f
2:  subs r9, #1
    add_bin
4:  add_bin
    bne 2b
3:  lsrs r7, #8
    orr r7, r7, r8, lsl #24
    subs r6, r7
    str r6, [r12], #4
    mov r6, r7
    subs r3, #1
    bpl 1b
    pop {r4-r11, pc}
#endif
