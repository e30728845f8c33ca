/* The kernel that arm_detector.h declares. */
#include "arm_dsp.inc"

#ifdef GMMC_ARM_DSP

/* Decays a pair of mismatches and adds a pair of distances. r3 keeps the least of each half. */
.macro update_pair mismatches, distances
    and r10, r12, \mismatches, lsr #5
    sub \mismatches, r10
    add \mismatches, \distances
    usub16 r10, \mismatches, r3
    sel r3, r3, \mismatches
.endm

/* Four lags at a time, until r0 reaches `end`. Their mismatches are kept in the order 0, 2, 1, 3. */
.macro update_until end
    mov r3, #-1
1:  ldr r4, [r1], #4
    usub8 r4, r2, r4
    ssub8 r5, lr, r4
    sel r4, r5, r4
    uxtb16 r5, r4, ror #8
    uxtb16 r4, r4
    ldrd r6, r7, [r0]
    update_pair r6, r4
    update_pair r7, r5
    stm r0!, {r6, r7}
    cmp r0, \end
    bne 1b
.endm

function gmmc_dsp_mismatches
    ldr r9, [sp, #ARGUMENTS]
    add r8, r0, r3, lsl #1
    add r9, r0, r9, lsl #1
    mov r3, #0x01010101
    mul r2, r3
    mov lr, #0
    ldr r12, =0x07ff07ff
    update_until r8
    update_until r9
    lsrs r0, r3, #16
    usub16 r1, r0, r3
    sel r0, r3, r0
    uxth r0, r0
    pop {r4-r11, pc}
    .ltorg
#endif
