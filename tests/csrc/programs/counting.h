/* Counts a Cortex-M's instructions, and finds its stack's high-water mark. */
#include "job.h"

#define PAINT 0xa5c3e1f7
#define SYSTICK ((volatile uint32_t *)0xe000e010)
enum { CONTROL, RELOAD, CURRENT };

static uintptr_t callers_stack;

static uint32_t started;

static inline void start(void)
{
    started = SYSTICK[CURRENT];
}

/* Under `-icount shift=8` an instruction takes 256 ns, which is several ticks, so rounding is exact. */
static inline uint32_t stop(void)
{
    uint32_t ticks = (started - SYSTICK[CURRENT]) & 0xffffff;
    return (ticks * 125 + SYSTICK_MHZ * 16) / (SYSTICK_MHZ * 32);
}

/* In the function that calls the library, whose own frame is not counted. */
#define MARK_STACK() __asm__ volatile("mov %0, sp" : "=r"(callers_stack))

/* Also prints the count for a known run. */
static __attribute__((noinline)) void start_counting(void)
{
    volatile uint32_t *stack;
    SYSTICK[RELOAD] = 0xffffff;
    SYSTICK[CONTROL] = 5;
    start();
    __asm__ volatile(".rept 100; nop; .endr");
    print("hundred", stop());
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    while (stack > bss_end)
        *--stack = PAINT;
}

static uint32_t deepest_stack(void)
{
    volatile uint32_t *deepest = bss_end;
    while (*deepest == PAINT)
        deepest++;
    return callers_stack - (uintptr_t)deepest;
}
