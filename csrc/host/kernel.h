/* The loops that each instruction set compiles for itself, from kernel_body.h. */
#ifndef GMMC_KERNEL_H
#define GMMC_KERNEL_H

#include "host.h"
#include "shapes.h"

#define TILE 16
/* Kernels read whole vectors, so buffers that they read row by row end in this many spare bytes. */
#define OVERREAD 64
#define CACHE_LINE 64

/* The next aligned address. The block that it is in needs CACHE_LINE spare bytes. */
static inline void *at_cache_line(void *from)
{
    return (uint8_t *)from + -(uintptr_t)from % CACHE_LINE;
}

/* What every speaker needs to know about one frame and its chosen Gaussians. */
typedef struct {
    int32_t terms_q12[GMMC_TOP], log_sum_q12;
    uint16_t index[GMMC_TOP];
} frame_summary;

/* A tile has a row for each Gaussian, [pairs][TILE][2] shifts of 8 bits. It also has a size for each Gaussian
 * and speaker: the shift's squared length in Q12, above two bits for its exponent. */
typedef struct {
    int8_t *rows;
    int32_t (*sizes)[TILE];
} speaker_tile;

static inline size_t tile_row_size(size_t dimensions)
{
    return (dimensions + 1) / 2 * 2 * TILE;
}

/* A speaker with too little company to fill a tile: rows of shifts, padded with zeros, and their squared
 * lengths. */
typedef struct {
    int16_t *shifts_q6;
    int32_t *squares_q12;
} lone_speaker;

static inline size_t lone_row_length(size_t dimensions)
{
    return (dimensions + 2 * TILE - 1) / (2 * TILE) * (2 * TILE);
}

typedef struct {
    const uint8_t *records;
    const uint8_t *indices; /* NULL for all of them */
    uint32_t count, dimensions;
} candidates;

/* A voiceprint file's shifts. Bit n of `mask` says whether Gaussian n has a row of indices. */
typedef struct {
    const uint8_t *indices;
    uint64_t mask;
    uint32_t bits;
} coded_rows;

/* Of the rows' levels: their dot product with some values, and the sum of their squares. */
typedef struct {
    int32_t product;
    uint32_t energy;
} coded_sums;

/* `count` is a multiple of 8. */
void gmmc_unpack_levels(const uint8_t *indices, uint32_t count, uint32_t bits, int8_t *levels);
coded_sums gmmc_plain_coded_sums(const coded_rows *rows, const int16_t *values);
/* AVX2 or NEON. It reads up to 15 bytes past the rows. */
coded_sums gmmc_simd_coded_sums(const coded_rows *rows, const int16_t *values);

/* A matrix's rows come in bundles that fill two vectors: one for the even rows, and one for the odd. A bundle
 * has both vectors for each pair of columns in turn, and each lane holds that pair of its own row. */
#define BUNDLED __attribute__((aligned(CACHE_LINE)))

/* Both networks' layers have this many columns, but for the gate's blocks. */
#define LAYER_COLUMNS (2 * GMMC_BANDS)

/* An offset is the bias in Q11, and a half for rounding. */
typedef struct {
    int32_t gains[POOLED] BUNDLED, offsets[POOLED] BUNDLED;
    int16_t weights[POOLED * LAYER_COLUMNS] BUNDLED;
    const uint8_t *stored;
} bundled_layer;

struct gmmc_tables {
    const gmmc_kernel *kernel;
    const gmmc_ubm *ubm;
    void *block;
    /* The rest is there only for a version 2 UBM. */
    bundled_layer gate[1 + GATE_BLOCKS], voice[1 + VOICE_BLOCKS], features;
    /* The directions twice: a Gaussian at a time, and bundled with a column for each direction. */
    int8_t directions[GMMC_PRINT_ROWS][MOST_DIRECTIONS][GMMC_PRINT_COLUMNS] BUNDLED;
    int16_t removals[GMMC_PRINT_VALUES * MOST_DIRECTIONS] BUNDLED;
};

struct gmmc_kernel {
    const char *name;
    uint32_t lanes;
    int (*quantise)(const float *features, size_t count, uint32_t dimensions, const float *centres,
                    const float *gains, int16_t *frames);
    size_t (*cepstra)(gmmc_frontend *frontend, const int16_t *pcm, size_t count, int16_t *frames);
    size_t (*hearing)(const gmmc_tables *tables, gmmc_frontend *frontend, const int16_t *pcm, size_t count,
                      int16_t *frames);
    void (*voice)(const gmmc_tables *tables, gmmc_voice *voice, const int16_t *bands_q7, size_t steps);
    void (*vector)(const uint8_t *section, const gmmc_pool *pool, int8_t *vector);
    /* Returns the energy of the shifts. */
    uint32_t (*compensate)(const gmmc_tables *tables, gmmc_compensator *compensator,
                           const gmmc_statistics *statistics, int8_t *shifts_q6);
    int32_t (*dot)(const int8_t *a, const int8_t *b, size_t count);
    /* As gmmc_statistics_add. */
    void (*add_frame)(gmmc_statistics *statistics, const gmmc_ubm *ubm, const int16_t *frame,
                      const gmmc_selection *selection);
    /* As in matrix_products.h, for any number of columns that is a multiple of 16. */
    void (*products)(const uint8_t *weights, size_t rows, uint32_t columns, const int16_t *in, int32_t *sums);
    /* Fills selections[n] for each n in `order`. */
    void (*rank)(const candidates *among, const int16_t *frames, const uint32_t *order, size_t count,
                 gmmc_selection *selections);
    /* `z_q8` is [count][GMMC_TOP][stride]. */
    void (*summarise)(const uint8_t *records, uint32_t components, uint32_t dimensions, const int16_t *frames,
                      const gmmc_selection *selections, size_t count, frame_summary *summaries,
                      int16_t *z_q8);
    void (*score_tile)(const speaker_tile *tile, uint32_t speakers, uint32_t dimensions,
                       const frame_summary *summaries, const int16_t *z_q8, size_t count, int64_t *totals);
    int64_t (*score_lone)(const lone_speaker *speaker, uint32_t dimensions, const frame_summary *summaries,
                          const int16_t *z_q8, size_t count);
    gmmc_status (*accumulate)(const candidates *all, const int16_t *frames, size_t count, int squares,
                              double *sums, double *cost);
    int (*compact_mean_shift)(const gmmc_speaker *speaker, uint16_t index, int16_t *shift);
    coded_sums (*coded_sums)(const coded_rows *rows, const int16_t *values);
};

struct gmmc_gaussian;
void gmmc_store_record(const struct gmmc_gaussian *gaussian, uint16_t dimensions, uint8_t *record);

extern const gmmc_kernel gmmc_scalar_kernel, gmmc_avx2_kernel, gmmc_avx512_kernel, gmmc_neon_kernel;

#endif
