/* Later speech, added to a stored voiceprint without the earlier audio. */
#include "arithmetic.h"
#include "handles.h"
#include "internal.h"
#include "shapes.h"
#include "speaker.h"

/* Eleven days of speech, so that a sum of two counts cannot overflow. */
#define MOST_FRAMES 100000000

static int8_t mixed(int32_t stored, int32_t later, int32_t later_share_q12)
{
    return (int8_t)within(rounded(stored * 4096 + (later - stored) * later_share_q12, 12), -127, 127);
}

/* A mean of two vectors is shorter than they are, and a file's levels suit one length. */
static void restore_length(int8_t *vector)
{
    int32_t deviation_q4 = (int32_t)gmmc_root(gmmc_energy(vector, GMMC_VECTOR) * 256 / GMMC_VECTOR) + 1;
    for (int at = 0; at < GMMC_VECTOR; at++)
        vector[at] = (int8_t)within((int32_t)vector[at] * (16 * PRINT_DEVIATION) / deviation_q4, -127, 127);
}

static void mix(gmmc_voiceprint *print, const gmmc_speaker *stored, int32_t share_q12)
{
    const uint8_t *indices = stored->streams[STREAM_MEANS].indices;
    int32_t spread_q10 = print_spread_q10(stored->bytes);
    int8_t *values = print->shifts_q6, levels[GMMC_PRINT_COLUMNS];
    for (uint32_t row = 0; row < stored->components; row++) {
        int is_coded = gmmc_print_row(stored, row, &indices, levels);
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++, values++) {
            int32_t shift_q6 = is_coded ? within(rounded(levels[d] * spread_q10, 10), -127, 127) : 0;
            *values = mixed(shift_q6, *values, share_q12);
        }
    }
    values = print->vector;
    for (uint32_t row = stored->components; values < print->vector + GMMC_VECTOR; row++) {
        if (!gmmc_print_row(stored, row, &indices, levels))
            return;
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++, values++)
            *values = print->has_vector ? mixed(levels[d], *values, share_q12) : levels[d];
    }
    restore_length(print->vector);
}

GMMC_COLD gmmc_status gmmc_print_merge(gmmc_voiceprint *print, const gmmc_speaker *stored, uint32_t one_in)
{
    gmmc_decision decision;
    if (!is_current(stored))
        return GMMC_STALE;
    if (!stored->is_print || !stored->ubm->scoring)
        return GMMC_UNSUPPORTED;
    if (one_in < 2)
        return GMMC_INVALID;
    if (print->frames < GMMC_WORD_FRAMES)
        return GMMC_TOO_LITTLE_SPEECH;
    gmmc_print_decide(stored, print, one_in, &decision);
    if (!decision.accepted)
        return GMMC_OTHER_VOICE;
    uint32_t earlier = gmmc_print_frames(stored);
    uint32_t later = print->frames < MOST_FRAMES ? print->frames : MOST_FRAMES;
    print->frames = later + (earlier < MOST_FRAMES ? earlier : MOST_FRAMES);
    mix(print, stored, gmmc_quotient((int64_t)later * 4096, print->frames));
    print->has_vector = stored->has_vector;
    gmmc_voiceprint_measure(print, stored->ubm);
    return GMMC_OK;
}
