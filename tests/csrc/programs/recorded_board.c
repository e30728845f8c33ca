/* The board of the I2S example, whose microphone is standard input and whose button is pressed once. */
#include <stdio.h>
#include <string.h>

#include "board.h"

void board_start(uint32_t sample_rate)
{
    printf("%u Hz\n", (unsigned)sample_rate);
}

int board_wait_for_button(void)
{
    static int presses;
    return !presses++;
}

void board_read(int16_t *pcm, size_t count)
{
    size_t given = fread(pcm, sizeof *pcm, count, stdin);
    memset(pcm + given, 0, (count - given) * sizeof *pcm);
}
