/* The kernels that arm_matrix_products.h declares. */
#include "arm_dsp.inc"

#if defined(GMMC_ARM_DSP)

function gmmc_dsp_pair_inputs
1:  ldm r0!, {r4-r11}
    pkhbt r3, r4, r5, lsl #16
    pkhtb r4, r5, r4, asr #16
    pkhbt r5, r6, r7, lsl #16
    pkhtb r6, r7, r6, asr #16
    pkhbt r7, r8, r9, lsl #16
    pkhtb r8, r9, r8, asr #16
    pkhbt r9, r10, r11, lsl #16
    pkhtb r10, r11, r10, asr #16
    stm r2!, {r3-r10}
    cmp r0, r1
    bne 1b
    pop {r4-r11, pc}

/* Eight weights of one row, against the inputs in r8 to r11. */
.macro eight_of_row row, sum
    ldm \row!, {r6, r7}
    eight_weights \sum, 0
.endm

.macro sixteen_columns
    .rept 2
    ldm r3!, {r8-r11}
    eight_of_row r0, r4
    eight_of_row r1, r5
    .endr
.endm

/* r0 and r1 run over two rows, and r3 over the inputs, to r2. r12 runs over the sums. The stack holds what
 * each two rows start from: the inputs, two zeros, the columns, the end of the sums, and the loop to enter. */
function gmmc_dsp_matrix_products
    ldr r12, [sp, #ARGUMENTS]
    add r7, r12, r1, lsl #2
    mov r6, r2
    add r2, r3, r2, lsl #1
    adr r8, 1f
    movs r4, #48
    udiv r5, r6, r4
    mls r5, r5, r4, r6
    cbnz r5, 3f
    adr r8, 2f
3:  movs r4, #0
    movs r5, #0
    push {r3-r8}
    adds r1, r0, r6
    mov pc, r8
    .balign 4
1:  sixteen_columns
    cmp r3, r2
    bne 1b
    b 4f
    .balign 4
2:  .rept 3
    sixteen_columns
    .endr
    cmp r3, r2
    bne 2b
4:  stm r12!, {r4, r5}
    ldm sp, {r3-r8}
    mov r0, r1
    add r1, r6
    cmp r12, r7
    it ne
    movne pc, r8
    add sp, #24
    pop {r4-r11, pc}

#elif defined(GMMC_ARM_THUMB)

    .syntax unified
    .thumb

/* Byte `at` of both rows, times the input in r5. r6 holds `at`. */
.macro one_column input, at
    movs r6, #\at
    ldrsb r7, [r0, r6]
    muls r7, \input, r7
    add r8, r7
    ldrsb r7, [r1, r6]
    muls r7, \input, r7
    add r9, r7
.endm

.macro four_columns at
    ldm r3!, {r2, r4}
    sxth r5, r2
    one_column r5, \at
    asrs r2, r2, #16
    one_column r2, \at + 1
    sxth r5, r4
    one_column r5, \at + 2
    asrs r4, r4, #16
    one_column r4, \at + 3
.endm

/* r0 and r1 run over two rows, whose sums are r8 and r9. r3 runs over the inputs, to r12. lr runs over the
 * sums. The stack holds the end of the sums, the columns and the inputs. */
    .section .text.gmmc_thumb_matrix_products, "ax", %progbits
    .balign 2
    .global gmmc_thumb_matrix_products
    .type gmmc_thumb_matrix_products, %function
gmmc_thumb_matrix_products:
    push {r4-r7, lr}
    ldr r4, [sp, #20]
    mov lr, r4
    lsls r1, r1, #2
    adds r1, r1, r4
    mov r4, r8
    mov r5, r9
    push {r1-r5}
    lsls r4, r2, #1
    adds r4, r4, r3
    mov r12, r4
    movs r1, r0
1:  ldr r2, [sp, #4]
    ldr r3, [sp, #8]
    movs r0, r1
    adds r1, r1, r2
    movs r4, #0
    mov r8, r4
    mov r9, r4
2:  four_columns 0
    four_columns 4
    four_columns 8
    four_columns 12
    adds r0, #16
    adds r1, #16
    cmp r3, r12
    beq 3f
    b 2b
3:  mov r2, lr
    mov r4, r8
    mov r5, r9
    stm r2!, {r4, r5}
    mov lr, r2
    ldr r4, [sp]
    cmp r2, r4
    beq 4f
    b 1b
4:  pop {r1-r5}
    mov r8, r4
    mov r9, r5
    pop {r4-r7, pc}

#endif
