/* The kernels that arm_network.h and arm_voice.h declare. Offsets are constants, which spares the registers
 * that four rows at a time need, so these serve only the voice network's width. */
#include "arm_dsp.inc"

#if defined(GMMC_ARM_DSP)

#define WIDTH 96
#define FEATURES 192

/* Adds to the sums in r2 to r5. Then r0 moves on by `step`. */
.macro eight_columns is_first, step
    ldm r1!, {r8-r11}
    ldrd r6, r7, [r0, #3 * WIDTH]
    eight_weights r5, \is_first
    ldrd r6, r7, [r0, #2 * WIDTH]
    eight_weights r4, \is_first
    ldrd r6, r7, [r0, #WIDTH]
    eight_weights r3, \is_first
    ldrd r6, r7, [r0], #\step
    eight_weights r2, \is_first
.endm

/* r7 is one in Q11, and r8 a half. */
.macro finish_row sum, gains, first_bit, multiply_bias, biases
    ssat \sum, #18, \sum, asr #6
    ubfx r1, \gains, #\first_bit, #13
    \multiply_bias r6, \biases, r7, r8
    mla \sum, \sum, r1, r6
    usat \sum, #13, \sum, asr #11
.endm

/* r0 runs over the weights, r1 over the inputs and r12 over the outputs. The stack holds the next gains, the
 * next biases, the two constants, the inputs and the end of the outputs. */
function gmmc_dsp_rectified_layer
    mov r4, r0
    add r5, r0, r1, lsl #1
    mov r6, #2048
    mov r7, #1024
    mov r8, r2
    add r9, r3, r1, lsl #1
    push {r4-r9}
    add r0, r0, r1, lsl #2
    mov r1, r2
    mov r12, r3
1:  eight_columns 1, 8
    .rept WIDTH / 8 - 2
    eight_columns 0, 8
    .endr
    eight_columns 0, (8 + 3 * WIDTH)
    ldm sp, {r1, r6, r7, r8}
    ldm r1!, {r9, r10}
    ldm r6!, {r11, lr}
    strd r1, r6, [sp]
    finish_row r2, r9, 0, smlabb, r11
    finish_row r3, r9, 16, smlatb, r11
    finish_row r4, r10, 0, smlabb, lr
    finish_row r5, r10, 16, smlatb, lr
    pkhbt r2, r2, r3, lsl #16
    pkhbt r3, r4, r5, lsl #16
    stm r12!, {r2, r3}
    ldrd r1, r6, [sp, #16]
    cmp r12, r6
    bne 1b
    add sp, #24
    pop {r4-r11, pc}

/* Four values in r8 and r9, times their taps in r10 and r11, onto what the four arguments hold. */
.macro four_taps first, second, third, fourth
    smlabb r4, r8, r10, \first
    smlatt r5, r8, r10, \second
    smlabb r6, r9, r11, \third
    smlatt r7, r9, r11, \fourth
.endm

/* r0 runs over the taps, r1 to r3 over the oldest, middle and newest values, and r12 over the outputs.
 * lr is a half in Q12. The stack holds the end of the outputs. */
function gmmc_dsp_taps
    ldr r12, [sp, #ARGUMENTS]
    add r4, r12, #2 * WIDTH
    push {r4}
    mov lr, #2048
1:  .rept 4
    ldm r1, {r8, r9}
    ldm r0!, {r10, r11}
    four_taps lr, lr, lr, lr
    ldm r2!, {r8, r9}
    ldrd r10, r11, [r0, #2 * WIDTH - 8]
    four_taps r4, r5, r6, r7
    ldm r3!, {r8, r9}
    ldrd r10, r11, [r0, #4 * WIDTH - 8]
    four_taps r4, r5, r6, r7
    stm r1!, {r8, r9}
    .irp sum, r4, r5, r6, r7
    ssat \sum, #14, \sum, asr #12
    .endr
    pkhbt r4, r4, r5, lsl #16
    pkhbt r5, r6, r7, lsl #16
    stm r12!, {r4, r5}
    .endr
    ldr r4, [sp]
    cmp r12, r4
    bne 1b
    pop {r3-r11, pc}

/* r0 runs over the values, to r2, and r1 over the changes. */
function gmmc_dsp_add_changes
    add r2, r0, #2 * WIDTH
1:  .rept 3
    ldm r0, {r4-r7}
    ldm r1!, {r8-r11}
    uadd16 r4, r4, r8
    uadd16 r5, r5, r9
    uadd16 r6, r6, r10
    uadd16 r7, r7, r11
    .irp both, r4, r5, r6, r7
    usat16 \both, #13, \both
    .endr
    stm r0!, {r4-r7}
    .endr
    cmp r0, r2
    bne 1b
    pop {r4-r11, pc}

/* Four features go to r12 and lr, and their 64-bit totals to r4 to r11. */
.macro four_features
    ldm r2!, {r12, lr}
    usat16 r12, #12, r12
    usat16 lr, #12, lr
    ldm r0, {r4-r11}
.endm

/* r0 runs over the sums and then the squares, and r2 twice over the features. r1 is the weight. The stack
 * holds the end of the features. */
function gmmc_dsp_add_features
    add r3, r2, #2 * FEATURES
    push {r3}
1:  .rept 4
    four_features
    smlalbb r4, r5, r12, r1
    smlaltb r6, r7, r12, r1
    smlalbb r8, r9, lr, r1
    smlaltb r10, r11, lr, r1
    stm r0!, {r4-r11}
    .endr
    cmp r2, r3
    bne 1b
    sub r2, #2 * FEATURES
2:  .rept 4
    four_features
    smulbb r3, r12, r12
    umlal r4, r5, r3, r1
    smultt r3, r12, r12
    umlal r6, r7, r3, r1
    smulbb r3, lr, lr
    umlal r8, r9, r3, r1
    smultt r3, lr, lr
    umlal r10, r11, r3, r1
    stm r0!, {r4-r11}
    .endr
    ldr r3, [sp]
    cmp r2, r3
    bne 2b
    pop {r3-r11, pc}

#endif
