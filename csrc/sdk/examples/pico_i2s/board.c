/* A Raspberry Pi Pico with a button to ground, and an I2S microphone such as the INMP441 on the left channel.
 */
#include "board.h"

#include "hardware/clocks.h"
#include "hardware/dma.h"
#include "hardware/pio.h"
#include "i2s.pio.h"
#include "pico/stdlib.h"

#define BUTTON_PIN 15
#define SCK_PIN 18 /* WS is the next pin */
#define SD_PIN 20
#define GAIN_BITS 4 /* such a microphone gives speech at about 1/1000 of full scale */
#define RING_BITS 13
#define RING_BYTES (1u << RING_BITS)
#define RING_WORDS (RING_BYTES / 4)

/* DMA fills this while the processor scores. */
static volatile uint32_t ring[RING_WORDS] __attribute__((aligned(RING_BYTES)));
static uint machine, channel, next_word;

void board_start(uint32_t sample_rate)
{
    stdio_init_all();
    gpio_init(BUTTON_PIN);
    gpio_pull_up(BUTTON_PIN);

    machine = (uint)pio_claim_unused_sm(pio0, true);
    channel = (uint)dma_claim_unused_channel(true);
    uint offset = (uint)pio_add_program(pio0, &i2s_program);
    pio_sm_config config = i2s_program_get_default_config(offset);
    sm_config_set_sideset_pins(&config, SCK_PIN);
    sm_config_set_in_pins(&config, SD_PIN);
    sm_config_set_in_shift(&config, false, true, 32);
    sm_config_set_clkdiv(&config,
                         (float)clock_get_hz(clk_sys) / (float)(sample_rate * i2s_CYCLES_PER_SAMPLE));
    pio_gpio_init(pio0, SCK_PIN);
    pio_gpio_init(pio0, SCK_PIN + 1);
    pio_gpio_init(pio0, SD_PIN);
    pio_sm_set_consecutive_pindirs(pio0, machine, SCK_PIN, 2, true);
    pio_sm_init(pio0, machine, offset, &config);
    pio_sm_set_enabled(pio0, machine, true);

    dma_channel_config dma = dma_channel_get_default_config(channel);
    channel_config_set_read_increment(&dma, false);
    channel_config_set_write_increment(&dma, true);
    channel_config_set_ring(&dma, true, RING_BITS);
    channel_config_set_dreq(&dma, pio_get_dreq(pio0, machine, false));
    dma_channel_configure(channel, &dma, ring, &pio0->rxf[machine], UINT32_MAX, true);
}

/* The word that DMA will fill next. */
static uint filled_up_to(void)
{
    /* An RP2040's transfer count runs out after some days. */
    if (!dma_channel_is_busy(channel))
        dma_channel_start(channel);
    return (dma_channel_hw_addr(channel)->write_addr - (uintptr_t)ring) / 4;
}

int board_wait_for_button(void)
{
    do
        next_word = filled_up_to();
    while (gpio_get(BUTTON_PIN));
    return 1;
}

void board_read(int16_t *pcm, size_t count)
{
    while (count--) {
        while (next_word == filled_up_to())
            tight_loop_contents();
        /* I2S sends a sample's first bit one clock late. */
        int32_t sample = (int32_t)(ring[next_word] << 1) >> (16 - GAIN_BITS);
        *pcm++ = (int16_t)MAX(INT16_MIN, MIN(INT16_MAX, sample));
        next_word = (next_word + 1) % RING_WORDS;
    }
}
