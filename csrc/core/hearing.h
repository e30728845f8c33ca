/* The learnt front end: what the gate has passed, to frames for the Gaussians and the voice network. */
#ifndef GMMC_HEARING_H
#define GMMC_HEARING_H

#include "gate.h"
#include "voice.h"

/* The running mean starts as if it had heard this many typical frames, and forgets after the second. */
#define MEAN_PRIOR_FRAMES 20
#define MEAN_MEMORY_FRAMES 2048
/* The age of the later frame in the pair that the gate has just judged. */
#define JUDGED_AGE 8

LANE_INLINE void write_deltas(gmmc_gate *gate, const uint8_t *section, uint32_t age, int16_t *deltas)
{
    VALUES(slopes, GMMC_BANDS);
    const int16_t *first = recent_frame(gate, age + 2), *before = recent_frame(gate, age + 1);
    const int16_t *after = recent_frame(gate, age - 1), *last = recent_frame(gate, age - 2);
    UNROLL(8)
    for (int band = 0; band < GMMC_BANDS; band++)
        slopes.at[band] = (int16_t)((2 * (last[band] - first[band]) + after[band] - before[band]) >> 2);
    apply_layer(section + BAND_DELTAS, DELTAS, GMMC_BANDS, slopes.at, deltas);
}

/* Gives out the older of the frames that are waiting. With `frame` NULL, only the voice network gets it. */
LANE_FUNCTION void next_speech_frame(gmmc_frontend *frontend, int16_t *frame)
{
    gmmc_hearing *hearing = &frontend->state.learnt;
    const gmmc_ubm *ubm = frontend->ubm;
    uint32_t age = JUDGED_AGE + --hearing->waiting;
    const int16_t *restrict bands_q7 = recent_frame(&hearing->gate, age);
    uint32_t weight = MEAN_PRIOR_FRAMES + ++frontend->speech;
    int32_t share_q16 = (int32_t)(65536 / (weight < MEAN_MEMORY_FRAMES ? weight : MEAN_MEMORY_FRAMES));
    int16_t *restrict centred_q7 = hearing->voice.pair.bands_q7[1 - hearing->waiting];
    int32_t *restrict means_q19 = hearing->means_q19;
    UNROLL(8)
    for (int band = 0; band < GMMC_BANDS; band++) {
        means_q19[band] += (bands_q7[band] - (means_q19[band] >> 12)) * share_q16 >> 4;
        centred_q7[band] = (int16_t)(bands_q7[band] - (means_q19[band] >> 12));
    }
    if (frame) {
        apply_layer(ubm->bands + BAND_CEPSTRA, CEPSTRA, GMMC_BANDS, centred_q7, frame);
        write_deltas(&hearing->gate, ubm->bands, age, frame + CEPSTRA);
    }
}

/* Whether the frame just given out completed a pair for the voice network. */
GMMC_INLINE int has_voice_pair(const gmmc_hearing *hearing)
{
    return !GMMC_SMALL && hearing->pooling && !hearing->waiting;
}

#endif
