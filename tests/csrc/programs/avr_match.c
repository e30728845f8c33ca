/* The card's side of a match on an AVR, with its tries in EEPROM. Parts: UBM, the holder, commands. */
#include <avr/eeprom.h>

#include "avr_job.h"
#include "internal.h"

#define TRIES 3
#define LONGEST_COMMAND 260

static gmmc_ubm ubm;
static gmmc_speaker holder;
static uint8_t command[LONGEST_COMMAND];
static uint8_t EEMEM tries_left;

static uint8_t load_tries(void *place)
{
    return eeprom_read_byte(place);
}

static int store_tries(void *place, uint8_t tries)
{
    eeprom_update_byte(place, tries);
    return eeprom_read_byte(place) != tries;
}

static int run_job(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), file = next_part(&job);
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    REQUIRE(gmmc_lloyd_open(&holder, &ubm, file.bytes, file.size, NULL));
    store_tries(&tries_left, TRIES);
    gmmc_card card = {&holder, 100, TRIES, load_tries, store_tries, &tries_left, 0};
    for (part sent; (sent = next_part(&job)).size;) {
        gmmc_speaker attempt;
        for (size_t at = 0; at < sent.size; at++)
            command[at] = load_u8(sent.bytes + at);
        print("word", gmmc_card_command(&card, command, sent.size));
        /* A real card gives out no score. This one does, to be compared with the host's. */
        if (sent.size > 5 && gmmc_lloyd_open(&attempt, &ubm, command + 5, sent.size - 5, NULL) == GMMC_OK)
            print("score", (uint32_t)gmmc_card_score_q16(&holder, &attempt));
    }
    return 0;
}
