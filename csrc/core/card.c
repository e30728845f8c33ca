/* The card's side of a match. formats/CARD.md defines the command. */
#include "arithmetic.h"
#include "handles.h"
#include "internal.h"
#include "shapes.h"
#include "speaker.h"

#define MATCH_CLASS 0x80
#define MATCH_INSTRUCTION 0x20
enum { CLASS, INSTRUCTION, P1, P2, LENGTH, DATA };

/* Status words of ISO/IEC 7816-4. */
#define MATCHED 0x9000
#define TRIES_LEFT 0x63c0u
#define MEMORY_FAILURE 0x6581
#define WRONG_LENGTH 0x6700
#define BLOCKED 0x6983
#define NOT_READY 0x6985
#define WRONG_DATA 0x6a80
#define WRONG_PARAMETERS 0x6a86
#define OTHER_UBM 0x6a88
#define WRONG_INSTRUCTION 0x6d00
#define WRONG_CLASS 0x6e00
#define MOST_TRIES 15

/* As compare.c does for a file and a voiceprint, but a row at a time, so that no voiceprint is held. */
static void likeness_of(const gmmc_speaker *holder, const gmmc_speaker *attempt, gmmc_likeness *likeness)
{
    const gmmc_speaker *files[2] = {holder, attempt};
    const uint8_t *indices[2] = {holder->streams[STREAM_MEANS].indices,
                                 attempt->streams[STREAM_MEANS].indices};
    uint32_t energies[2][2] = {{0, 0}, {0, 0}};
    int32_t products[2] = {0, 0};
    for (uint32_t row = 0; row < holder->components + (uint32_t)VECTOR_ROWS; row++) {
        int8_t levels[2][GMMC_PRINT_COLUMNS] = {{0}};
        int part = row >= holder->components;
        for (int side = 0; side < 2; side++) {
            gmmc_print_row(files[side], row, &indices[side], levels[side]);
            energies[side][part] += gmmc_energy(levels[side], GMMC_PRINT_COLUMNS);
        }
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
            products[part] += levels[0][d] * levels[1][d];
    }
    gmmc_lengths lengths[2];
    int has_vector = energies[0][1] && energies[1][1];
    for (int side = 0; side < 2; side++)
        gmmc_lengths_of(&lengths[side], energies[side][0], energies[side][1]);
    for (int part = 0; part < 2; part++)
        likeness->cosines_q16[part] =
            gmmc_cosine_q16(products[part], lengths[0].inverse_q30[part], lengths[1].inverse_q30[part]);
    likeness->has_vector = has_vector;
}

int32_t gmmc_card_score_q16(const gmmc_speaker *holder, const gmmc_speaker *attempt)
{
    gmmc_likeness likeness;
    int32_t terms_q16[CALIBRATION_TERMS];
    likeness_of(holder, attempt, &likeness);
    /* The calibration expects an attempt that is not compressed. Signs alone keep four fifths of a cosine. */
    if (attempt->bits == 1)
        likeness.cosines_q16[0] += likeness.cosines_q16[0] >> 2;
    gmmc_quality_terms(holder->bytes, holder->size, gmmc_print_frames(attempt), terms_q16);
    return gmmc_print_score_q16(holder->ubm, &likeness, terms_q16);
}

/* The try is spent before the comparison, so that cutting the power on a failure saves nothing. */
static uint16_t match(gmmc_card *card, uint8_t tries, const uint8_t *file, size_t size)
{
    const gmmc_ubm *ubm = card->holder->ubm;
    gmmc_speaker attempt;
    gmmc_status status = gmmc_lloyd_open(&attempt, ubm, file, size, NULL);
    if (status == GMMC_WRONG_UBM)
        return OTHER_UBM;
    if (status != GMMC_OK || !attempt.is_print || gmmc_print_frames(&attempt) < GMMC_WORD_FRAMES)
        return WRONG_DATA;
    if (card->store_tries(card->context, --tries))
        return MEMORY_FAILURE;
    if (gmmc_card_score_q16(card->holder, &attempt) < gmmc_threshold_q16(ubm, 1, card->one_in))
        return (uint16_t)(TRIES_LEFT | tries);
    if (card->store_tries(card->context, card->most_tries))
        return MEMORY_FAILURE;
    card->matched = 1;
    return MATCHED;
}

static int is_ready(const gmmc_card *card)
{
    int has_holder = is_current(card->holder) && card->holder->is_print && card->holder->ubm->scoring;
    return has_holder && card->one_in >= 2 && card->most_tries <= MOST_TRIES;
}

uint16_t gmmc_card_command(gmmc_card *card, const uint8_t *command, size_t size)
{
    if (size < LENGTH)
        return WRONG_LENGTH;
    if (command[CLASS] != MATCH_CLASS)
        return WRONG_CLASS;
    if (command[INSTRUCTION] != MATCH_INSTRUCTION)
        return WRONG_INSTRUCTION;
    if (command[P1] || command[P2])
        return WRONG_PARAMETERS;
    size_t length = size > LENGTH ? command[LENGTH] : 0;
    if (size > LENGTH && size != DATA + length)
        return WRONG_LENGTH;
    if (length)
        card->matched = 0;
    if (!is_ready(card))
        return NOT_READY;
    /* More than the most is what blank or torn memory reads as. */
    uint8_t tries = card->load_tries(card->context);
    if (!tries || tries > card->most_tries)
        return BLOCKED;
    return length ? match(card, tries, command + DATA, length) : (uint16_t)(TRIES_LEFT | tries);
}
