/* The kernel that arm_project.h declares. */
#include "arm_dsp.inc"

#ifdef GMMC_ARM_DSP

.macro four_rows pair
    ldm r0!, {r8-r11}
    smlad r4, r8, \pair, r4
    smlad r5, r9, \pair, r5
    smlad r6, r10, \pair, r6
    smlad r7, r11, \pair, r7
.endm

.macro four_pairs
    .rept 2
    ldm r2!, {r12, lr}
    four_rows r12
    four_rows lr
    .endr
.endm

/* r1 runs over the output, and r2 over the pairs, to r3. The stack holds what each four rows start from: the
 * pairs, four zeros, the end of the output, the loop to enter, and the end of the pairs that go singly. */
function gmmc_dsp_project
    ldr r8, [sp, #ARGUMENTS]
    adr r9, 3f
    cbz r3, 4f
    adr r9, 5f
    tst r3, #4
    it ne
    adrne r9, 2f
    ands r10, r3, #3
    beq 4f
    adr r9, 1f
4:  add lr, r2, r10, lsl #2
    add r3, r2, r3, lsl #2
    add r4, r8, r1, lsl #2
    mov r1, r8
    mov r8, r4
    movs r4, #0
    movs r5, #0
    movs r6, #0
    movs r7, #0
    push {r2, r4-r9, lr}
    mov pc, r9
    .balign 4
1:  ldr r12, [r2], #4
    four_rows r12
    cmp r2, lr
    bne 1b
    subs r12, r3, r2
    beq 3f
    tst r12, #16
    beq 5f
    .balign 4
2:  four_pairs
    cmp r2, r3
    beq 3f
    .balign 4
5:  four_pairs
    four_pairs
    cmp r2, r3
    bne 5b
    .balign 4
3:  stm r1!, {r4-r7}
    ldm sp, {r2, r4-r9, lr}
    cmp r1, r8
    bhs 4f
    mov pc, r9
4:  add sp, #32
    pop {r4-r11, pc}
#endif
