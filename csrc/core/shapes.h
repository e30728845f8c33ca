/* Where things lie in the sections of a version 2 UBM. formats/VOICEPRINT.md defines them. */
#ifndef GMMC_SHAPES_H
#define GMMC_SHAPES_H

#include "bytes.h"
#include "gmmc.h"
#include "layout.h"

#define BAND_RATE 8000
#define BAND_POINTS 256
#define CEPSTRA 22
#define DELTAS (GMMC_PRINT_COLUMNS - CEPSTRA)
#define GATE_WIDTH 32
#define GATE_BLOCKS 3
#define VOICE_WIDTH 96
#define VOICE_BLOCKS 4
#define POOLED 192
#define MOST_DIRECTIONS 32
#define PRINT_TOP 4        /* Gaussians that a frame can move */
#define PRINT_DEVIATION 32 /* of the values in a vector, and of the levels in a file */
#define VECTOR_ROWS (GMMC_VECTOR / GMMC_PRINT_COLUMNS)

/* A layer is int16 gains, int16 biases, and rows of int8 weights. */
#define LAYER_BYTES(rows, columns) ((uint32_t)(rows) * (4 + (columns)))
#define TAPS_BYTES(width) (3 * 2 * (width))
#define TRUNK_BYTES(width, blocks)                                                                           \
    (LAYER_BYTES(width, 2 * GMMC_BANDS) + (blocks) * (TAPS_BYTES(width) + LAYER_BYTES(width, width)))

/* BAND. The tables are int16, and all but the last are as in a cepstral front end. */
#define BAND_TWIDDLES 0
#define BAND_WINDOW (BAND_TWIDDLES + 3 * BAND_POINTS)
#define BAND_RISES (BAND_WINDOW + 2 * BAND_POINTS)
#define BAND_EDGES (BAND_RISES + BAND_POINTS)
#define BAND_TYPICAL (BAND_EDGES + 2 * (GMMC_BANDS + 2))
#define BAND_CEPSTRA (BAND_TYPICAL + 2 * GMMC_BANDS)
#define BAND_DELTAS (BAND_CEPSTRA + LAYER_BYTES(CEPSTRA, GMMC_BANDS))
#define BAND_SECTION_BYTES (BAND_DELTAS + LAYER_BYTES(DELTAS, GMMC_BANDS))

/* GATE */
#define GATE_VERDICT (GATE_BYTES + TRUNK_BYTES(GATE_WIDTH, GATE_BLOCKS))
#define GATE_SECTION_BYTES (GATE_VERDICT + LAYER_BYTES(1, GATE_WIDTH))

/* VOIC */
#define VOICE_ATTENTION TRUNK_BYTES(VOICE_WIDTH, VOICE_BLOCKS)
#define VOICE_FEATURES (VOICE_ATTENTION + LAYER_BYTES(1, VOICE_WIDTH))
#define VOICE_CENTRES (VOICE_FEATURES + LAYER_BYTES(POOLED, VOICE_WIDTH))
#define VOICE_GAINS (VOICE_CENTRES + 2 * 2 * POOLED)
#define VOICE_PROJECTION (VOICE_GAINS + 2 * 2 * POOLED)
#define VOICE_SECTION_BYTES (VOICE_PROJECTION + LAYER_BYTES(GMMC_VECTOR, 2 * POOLED))

/* COMP is a header, the mean shifts as int8, and directions. Each has a gain, a scale for each column, and
 * two values a byte. */
#define DIRECTION_SCALES 4
#define DIRECTION_VALUES (DIRECTION_SCALES + GMMC_PRINT_COLUMNS)

GMMC_INLINE uint32_t print_values(const gmmc_ubm *ubm)
{
    return (uint32_t)ubm->components * GMMC_PRINT_COLUMNS;
}

GMMC_INLINE int32_t print_spread_q10(const uint8_t *file)
{
    return load_u16(file + SPEAKER_BYTES + VOICEPRINT_SPREAD);
}

GMMC_INLINE uint32_t direction_bytes(const gmmc_ubm *ubm)
{
    return DIRECTION_VALUES + print_values(ubm) / 2;
}

#endif
