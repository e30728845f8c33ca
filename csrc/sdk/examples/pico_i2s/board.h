/* What main.c asks of the board. */
#include <stddef.h>
#include <stdint.h>

void board_start(uint32_t sample_rate);
/* Waits for a press of the button, and forgets the sound before it. Returns 0 if there will be none. */
int board_wait_for_button(void);
/* Waits for this many more samples. */
void board_read(int16_t *pcm, size_t count);
