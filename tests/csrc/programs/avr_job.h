/* Runs a program's run_job on an AVR, and prints the RAM that it took. */
#include <avr/interrupt.h>
#include <avr/sleep.h>

#include "job.h"

#define PAINT 0xa5

/* Model bytes are read with 16-bit addresses, and no C array may pass 32 KB. */
#ifdef GMMC_FILES_IN_RAM_TOO
#define GAP ".skip 0x4100\n" /* to beyond RAMEND */
#else
#define GAP ""
#endif
__asm__(".pushsection .progmem.data, \"a\"\n" GAP ".balign 4\njob_start: .incbin \"job.bin\"\n.popsection");

extern uint8_t __bss_end[];

static int run_job(void);

int main(void)
{
    volatile uint8_t *untouched;
    for (untouched = __bss_end; (uintptr_t)untouched < SP; untouched++)
        *untouched = PAINT;
    run_job();
    for (untouched = __bss_end; *untouched == PAINT;)
        untouched++;
    print("ram", RAMEND + 1 - RAMSTART - (uint16_t)(untouched - __bss_end));
    /* simavr stops at a sleep that nothing can end. */
    cli();
    sleep_mode();
}
