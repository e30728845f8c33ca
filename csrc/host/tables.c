/* Lays a UBM's matrices out for a kernel. */
#include <stdlib.h>

#include "compensation.h"
#include "kernel.h"
#include "network.h"

/* Where a row's own value lies among its bundle's two vectors. */
static size_t lane_place(size_t lanes, size_t row)
{
    return row / (2 * lanes) * (2 * lanes) + row % 2 * lanes + row / 2 % lanes;
}

/* Where a row's first pair lies. Each further pair is 4 * lanes values on. */
static size_t row_start(size_t lanes, size_t columns, size_t row)
{
    size_t first = row / (2 * lanes) * (2 * lanes);
    return first * columns + 2 * (lane_place(lanes, row) - first);
}

/* Returns the end of `layer`. */
static const uint8_t *bundle_layer(bundled_layer *out, size_t lanes, const uint8_t *layer, uint32_t rows,
                                   uint32_t columns)
{
    const uint8_t *gains = layer, *biases = layer + 2 * rows, *weights = layer + 4 * rows;
    out->stored = layer;
    for (uint32_t row = 0; row < rows; row++) {
        out->gains[lane_place(lanes, row)] = load_i16_at(gains, row) & GAIN_MASK;
        out->offsets[lane_place(lanes, row)] = load_i16_at(biases, row) * 2048 + 1024;
        int16_t *pairs = out->weights + row_start(lanes, columns, row);
        for (uint32_t column = 0; column < columns; column += 2, pairs += 4 * lanes) {
            pairs[0] = (int8_t)*weights++;
            pairs[1] = (int8_t)*weights++;
        }
    }
    return weights;
}

static void bundle_trunk(bundled_layer *out, size_t lanes, const uint8_t *trunk, uint32_t width, int blocks)
{
    trunk = bundle_layer(out, lanes, trunk, width, LAYER_COLUMNS);
    for (int block = 1; block <= blocks; block++)
        trunk = bundle_layer(out + block, lanes, trunk + TAPS_BYTES(width), width, width);
}

static void unpack_directions(gmmc_tables *tables, size_t lanes)
{
    const gmmc_ubm *ubm = tables->ubm;
    uint32_t count = load_u16(ubm->compensation + COMPENSATION_DIRECTIONS);
    size_t columns = round_up4(count);
    for (uint32_t row = 0; row < ubm->components; row++) {
        int16_t values[MOST_DIRECTIONS][GMMC_PRINT_COLUMNS] = {{0}};
        for (uint32_t k = 0; k < count; k++)
            direction_row(first_direction(ubm) + k * direction_bytes(ubm), row, values[k]);
        for (size_t d = 0; d < GMMC_PRINT_COLUMNS; d++) {
            int16_t *pairs = tables->removals + row_start(lanes, columns, row * GMMC_PRINT_COLUMNS + d);
            for (size_t k = 0; k < columns; k++) {
                tables->directions[row][k][d] = (int8_t)values[k][d];
                pairs[k / 2 * 4 * lanes + k % 2] = values[k][d];
            }
        }
    }
}

gmmc_tables *gmmc_tables_create(const gmmc_kernel *kernel, const gmmc_ubm *ubm)
{
    void *block = malloc(sizeof(gmmc_tables) + CACHE_LINE);
    if (!block)
        return NULL;
    gmmc_tables *tables = at_cache_line(block);
    tables->kernel = kernel;
    tables->ubm = ubm;
    tables->block = block;
    if (ubm->bands) {
        bundle_trunk(tables->gate, kernel->lanes, ubm->gate + GATE_BYTES, GATE_WIDTH, GATE_BLOCKS);
        unpack_directions(tables, kernel->lanes);
    }
    if (ubm->voice) {
        bundle_trunk(tables->voice, kernel->lanes, ubm->voice, VOICE_WIDTH, VOICE_BLOCKS);
        bundle_layer(&tables->features, kernel->lanes, ubm->voice + VOICE_FEATURES, POOLED, VOICE_WIDTH);
    }
    return tables;
}

void gmmc_tables_destroy(gmmc_tables *tables)
{
    free(tables->block);
}
