/* The kernels that arm_select.h, arm_compact_shift.h and arm_score.h declare. */
#include "arm_dsp.inc"

#ifdef GMMC_ARM_DSP

/* Ranking. r0, r1 and r2 run over the frame, means and scales; r3 is the distance less its limit. */

.macro add_squares difference, scales, spare
    smlabb \spare, \difference, \scales, lr
    smlatt \difference, \difference, \scales, lr
    lsl \difference, \difference, #1
    pkhtb \difference, \difference, \spare, asr #15
    smlad r3, \difference, \difference, r3
.endm

/* The frame is in r10 and r11, the means in r4 and r5, and the scales in r6 and r7. */
.macro four_dimensions
    ssub16 r4, r10, r4
    ssub16 r5, r11, r5
    add_squares r4, r6, r8
    add_squares r5, r7, r8
    cmp r3, #0
    bge.w .Lnext
.endm

.macro eight_dimensions
    ldm r0!, {r8-r11}
    ldm r1!, {r4-r7}
    ssub16 r4, r8, r4
    ssub16 r5, r9, r5
    ssub16 r6, r10, r6
    ssub16 r7, r11, r7
    ldm r2!, {r8-r11}
    add_squares r4, r8, r12
    add_squares r5, r9, r12
    add_squares r6, r10, r12
    add_squares r7, r11, r12
    cmp r3, #0
    bge.w .Lnext
.endm

/* The stack. A record is at BASE + index x MULTIPLE. BAR is the least cost that loses. ENTRY is where a
 * record's blocks of eight start in the unrolled loop, and NEXT is how the next index is found. */
    .equ FRAME, 0
    .equ BASE, 4
    .equ INDEX_AT, 8
    .equ MULTIPLE, 12
    .equ INDEX_END, 16
    .equ BAR, 20
    .equ ROW_BYTES, 24
    .equ LAST_FOUR, 28
    .equ ENTRY, 36
    .equ NEXT, 40
    .equ SAVED, 44
    .equ STRIDE, SAVED + ARGUMENTS
    .equ BEST, STRIDE + 4
    .equ KEPT, BEST + 4

#define KEY_INDEX_BITS 14
#define KEY_COST_BIAS (1 << 17)
#define SATURATED_COST (2 * KEY_COST_BIAS - 1)

function gmmc_dsp_rank
    ldr r9, [sp, #ARGUMENTS]
    sub r4, r9, #4
    adr r12, .Lturn
    lsrs r4, #3
    beq 1f
    subs r4, #1
    and r4, #3
    adds r4, #1
    movw r5, #:lower16:((.Lturn - .Lblocks) / 4)
    mls r12, r4, r5, r12
1:  lsl r9, #1
    add r10, r3, r9
    ldrd r10, r11, [r10, #-8]
    lsl r5, r9, #1
    adds r5, #GAUSSIAN_BYTES
    adr lr, .Llisted
    add r6, r1, r2, lsl #1
    cbnz r1, 2f
    adr lr, .Lcounted
    mov r6, r2
2:  ldr r8, =SATURATED_COST
    orr lr, #1
    push {r0, r1, r5, r6, r8-r12, lr}
    push {r3}
    mov lr, #16384
.Lnext:
    ldm sp, {r0, r2, r3, r5, r6, r8-r12, pc}

    .balign 4
.Lcounted:
    cmp r3, r6
    beq.w .Ldone
    mla r1, r3, r5, r2
    adds r3, #1
    b 1f
    .balign 4
.Llisted:
    cmp r3, r6
    beq.w .Ldone
    ldrh r1, [r3], #2
    mla r1, r1, r5, r2
1:  str r3, [sp, #INDEX_AT]
    ldm r1!, {r3, r4}
    rsb r3, r8, r3, asr #6
    lsls r3, r4
    lsls r3, r4
    add r2, r1, r9
    add r9, r2
    ldrd r4, r5, [r2, #-8]
    ldrd r6, r7, [r9, #-8]
    four_dimensions
    mov pc, r12
.Lblocks:
    .rept 4
    eight_dimensions
    .endr
.Lturn:
    ldr r4, [sp, #FRAME]
    ldr r9, [sp, #ROW_BYTES]
    add r4, r9
    subs r4, r0
    cmp r4, #16
    bhi .Lblocks
    blo 1f
    ldm r0!, {r10, r11}
    ldm r1!, {r4, r5}
    ldm r2!, {r6, r7}
    four_dimensions

    /* It is under the bar: make its key in r3, and insert that. */
1:  sub r1, r9
    ldr r4, [r1, #GAUSSIAN_PRECISION]
    asrs r3, r4
    asrs r3, r4
    ldm sp, {r0, r2, r4-r7}
    add r3, r7
    sub r3, #KEY_COST_BIAS
    subs r2, r1, r2
    udiv r2, r2, r5
    add r3, r2, r3, lsl #KEY_INDEX_BITS
    ldrd r0, r1, [sp, #BEST]
    add r1, r0, r1, lsl #2
    mov r2, r1
    ldr r4, [r2, #-4]!
    cmp r3, r4
    bge .Lnext
    b 4f
3:  ldr r4, [r2, #-4]
    cmp r3, r4
    bge 5f
    str r4, [r2], #-4
4:  cmp r2, r0
    bne 3b
5:  str r3, [r2]
    ldr r4, [r1, #-4]
    asrs r4, #KEY_INDEX_BITS
    add r4, #KEY_COST_BIAS
    adds r4, #1
    cmp r4, r7
    it lt
    strlt r4, [sp, #BAR]
    b .Lnext
.Ldone:
    add sp, #SAVED
    pop {r4-r11, pc}
    .ltorg

/* Scoring */

.macro round_pair low, high
    add \low, #8192
    add \high, #8192
    ssat \low, #16, \low, asr #14
    ssat \high, #16, \high, asr #14
    pkhbt \low, \low, \high, lsl #16
    ssub16 \high, r8, \low
    sel \high, \high, \low
    orrs r3, \high
.endm

function gmmc_dsp_round_shifts
    movs r3, #0
    mov r8, r3
1:  ldm r0!, {r4-r7}
    round_pair r4, r5
    round_pair r6, r7
    stm r2!, {r4, r6}
    subs r1, #4
    bne 1b
    orr r0, r3, r3, lsr #16
    uxth r0, r0
    pop {r4-r11, pc}

/* r8 and r9 sum z squared, r10 sums shift x z, and r11 sums shift squared. A rounded product with lr is the
 * rounded shift. Uses r12. */
.macro whiten_pair difference, scales
    smulbb r12, \difference, \scales
    smultt \scales, \difference, \scales
    smmulr \difference, r12, lr
    smmulr \scales, \scales, lr
    smlal r8, r9, \difference, \difference
    smlal r8, r9, \scales, \scales
    ldr r12, [r2], #4
    smlabb r10, \difference, r12, r10
    smlabt r10, \scales, r12, r10
    smlad r11, r12, r12, r11
.endm

.macro whiten_four
    ldm r1!, {r6, r7}
    ldm r0!, {r4, r5}
    ssub16 r4, r6, r4
    ssub16 r5, r7, r5
    ldm r3!, {r6, r7}
    whiten_pair r4, r6
    whiten_pair r5, r7
.endm

function gmmc_dsp_whitened_sums
    ldr r4, [r0, #GAUSSIAN_PRECISION]
    mov lr, #1 << 22
    lsr lr, r4
    adds r0, #GAUSSIAN_BYTES
    tst r3, #4
    add r3, r0, r3, lsl #1
    push {r3}
    mov r8, #0
    mov r9, r8
    mov r10, r8
    mov r11, r8
    bne 2f
1:  whiten_four
2:  whiten_four
    ldr r4, [sp]
    cmp r0, r4
    bne 1b
    cmp r9, #0
    it ne
    movne r8, #-1
    ldr r0, [sp, #4 + ARGUMENTS]
    stm r0, {r8, r10, r11}
    pop {r3-r11, pc}
#endif
