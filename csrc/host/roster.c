/* Many speakers, expanded once so that each frame costs them a few vector operations. */
#include <stdlib.h>
#include <string.h>

#include "file.h"
#include "internal.h"
#include "kernel.h"
#include "speaker.h"

#define CHUNK_FRAMES 4096
#define MOST_LONE_SPEAKERS 3

typedef struct {
    uint8_t *records; /* whole Gaussians; NULL for a mean-only speaker, who is lone or in a tile */
    lone_speaker lone;
    uint32_t file_size;
    uint16_t components;
    uint8_t own, header[SPEAKER_BYTES];
} roster_entry;

struct gmmc_roster {
    const gmmc_kernel *kernel;
    const gmmc_ubm *ubm;
    size_t count, bytes;
    speaker_tile *tiles;
    uint8_t *tile_memory; /* one block, which malloc can hand to the next roster without page faults */
    roster_entry *entries;
};

static int mean_shift(const gmmc_kernel *kernel, const gmmc_speaker *speaker, uint16_t index, int16_t *shift)
{
    int compact = load_u8(speaker->bytes + SPEAKER_CODEC) == CODEC_COMPACT;
    return (compact ? kernel->compact_mean_shift : speaker->mean_shift)(speaker, index, shift);
}

void gmmc_expand_shifts(const gmmc_kernel *kernel, const gmmc_speaker *speaker, int16_t *shifts)
{
    uint16_t dimensions = speaker->ubm->dimensions;
    for (uint16_t index = 0; index < speaker->components; index++, shifts += dimensions)
        if (!mean_shift(kernel, speaker, index, shifts))
            memset(shifts, 0, dimensions * sizeof *shifts);
}

static void fill_slot(const gmmc_kernel *kernel, const gmmc_speaker *speaker, const speaker_tile *tile,
                      size_t slot)
{
    int8_t *row = tile->rows;
    uint16_t dimensions = speaker->ubm->dimensions;
    size_t row_size = tile_row_size(dimensions);
    int16_t shift[GMMC_MAX_DIMENSIONS] = {0};
    for (uint16_t index = 0; index < speaker->components; index++, row += row_size) {
        int magnitudes = mean_shift(kernel, speaker, index, shift);
        if (!magnitudes)
            continue;
        int32_t exponent = gmmc_narrow_shift(shift, dimensions, magnitudes), squares = 0;
        for (size_t d = 0; d < dimensions; d++)
            squares += shift[d] * shift[d];
        tile->sizes[index][slot] = squares << 2 * exponent << 2 | exponent;
        for (size_t d = 0; d < dimensions; d += 2) {
            row[d * TILE + 2 * slot] = (int8_t)shift[d];
            row[d * TILE + 2 * slot + 1] = (int8_t)shift[d + 1];
        }
    }
}

static void fill_lone(const gmmc_kernel *kernel, const gmmc_speaker *speaker, const lone_speaker *lone)
{
    uint16_t dimensions = speaker->ubm->dimensions;
    int16_t *shift = lone->shifts_q6;
    for (uint16_t index = 0; index < speaker->components; index++, shift += lone_row_length(dimensions)) {
        int exponent = gmmc_narrow_shift(shift, dimensions, mean_shift(kernel, speaker, index, shift));
        for (size_t d = 0; d < dimensions; d++) {
            shift[d] = (int16_t)(shift[d] * (1 << exponent));
            lone->squares_q12[index] += shift[d] * shift[d];
        }
    }
}

static void *claim(gmmc_roster *roster, size_t size)
{
    roster->bytes += size;
    return calloc(1, size + OVERREAD);
}

static gmmc_status admit(gmmc_roster *roster, const gmmc_speaker *speaker, size_t at)
{
    roster_entry *entry = &roster->entries[at];
    entry->file_size = speaker->size;
    memcpy(entry->header, speaker->bytes, SPEAKER_BYTES);
    if (speaker->mean_shift && roster->count <= MOST_LONE_SPEAKERS) {
        size_t row_size = 4 + 2 * lone_row_length(roster->ubm->dimensions);
        if (!(entry->lone.squares_q12 = claim(roster, speaker->components * row_size + CACHE_LINE)))
            return GMMC_NO_ROOM;
        entry->lone.shifts_q6 = at_cache_line(entry->lone.squares_q12 + speaker->components);
        fill_lone(roster->kernel, speaker, &entry->lone);
        return GMMC_OK;
    }
    if (speaker->mean_shift) {
        speaker_tile *tile = &roster->tiles[at / TILE];
        size_t size =
            speaker->components * (sizeof *tile->sizes + tile_row_size(roster->ubm->dimensions)) + CACHE_LINE;
        size_t tiles = (roster->count + TILE - 1) / TILE;
        if (!roster->tile_memory && !(roster->tile_memory = claim(roster, tiles * size)))
            return GMMC_NO_ROOM;
        tile->sizes = at_cache_line(roster->tile_memory + at / TILE * size);
        tile->rows = (int8_t *)(tile->sizes + speaker->components);
        fill_slot(roster->kernel, speaker, tile, at % TILE);
        return GMMC_OK;
    }
    size_t size = record_size(round_up4(roster->ubm->dimensions));
    entry->components = speaker->components;
    entry->own = speaker->route != ROUTE_ADAPTED;
    if (!(entry->records = claim(roster, speaker->components * size)))
        return GMMC_NO_ROOM;
    for (uint16_t index = 0; index < speaker->components; index++) {
        gmmc_gaussian gaussian;
        gmmc_lloyd_gaussian(speaker, index, &gaussian);
        gmmc_store_record(&gaussian, roster->ubm->dimensions, entry->records + index * size);
    }
    return GMMC_OK;
}

gmmc_status gmmc_roster_create(const gmmc_kernel *kernel, const gmmc_ubm *ubm, const gmmc_levels *levels,
                               const uint8_t *files, const uint64_t *starts, size_t count,
                               gmmc_roster **created, size_t *failed)
{
    size_t workspace_size = (size_t)GMMC_WORKSPACE_BYTES(ubm->components, ubm->dimensions, 32768) + OVERREAD;
    void *workspace = calloc(1, workspace_size);
    gmmc_roster *roster = calloc(1, sizeof *roster);
    gmmc_status status = GMMC_NO_ROOM;
    if (roster && workspace) {
        roster->kernel = kernel;
        roster->ubm = ubm;
        roster->tiles = claim(roster, (count / TILE + 1) * sizeof(speaker_tile));
        roster->entries = claim(roster, count * sizeof(roster_entry));
        if (roster->tiles && roster->entries) {
            roster->count = count;
            status = GMMC_OK;
        }
    }
    *failed = 0;
    for (size_t at = 0; status == GMMC_OK && at < count; at++) {
        gmmc_speaker speaker;
        *failed = at;
        status = gmmc_speaker_open(&speaker, ubm, files + starts[at], (size_t)(starts[at + 1] - starts[at]),
                                   levels, workspace, workspace_size);
        if (status == GMMC_OK)
            status = admit(roster, &speaker, at);
    }
    free(workspace);
    if (status != GMMC_OK)
        gmmc_roster_destroy(roster);
    *created = status == GMMC_OK ? roster : NULL;
    return status;
}

void gmmc_roster_destroy(gmmc_roster *roster)
{
    if (!roster)
        return;
    for (size_t at = 0; at < roster->count; at++) {
        free(roster->entries[at].records);
        free(roster->entries[at].lone.squares_q12);
    }
    free(roster->entries);
    free(roster->tile_memory);
    free(roster->tiles);
    free(roster);
}

size_t gmmc_roster_bytes(const gmmc_roster *roster)
{
    return roster->bytes;
}

typedef struct {
    frame_summary ubm[CHUNK_FRAMES], speaker[CHUNK_FRAMES];
    gmmc_selection selections[CHUNK_FRAMES];
    int16_t z_q8[];
} chunk_memory;

static int64_t score_whole_gaussians(const gmmc_roster *roster, const roster_entry *entry,
                                     const int16_t *frames, const gmmc_selection *selections, size_t count,
                                     chunk_memory *memory)
{
    const candidates own = {entry->records, NULL, entry->components, roster->ubm->dimensions};
    int64_t total = 0;
    if (entry->own)
        roster->kernel->rank(&own, frames, NULL, count, memory->selections);
    roster->kernel->summarise(own.records, own.count, own.dimensions, frames,
                              entry->own ? memory->selections : selections, count, memory->speaker,
                              memory->z_q8);
    for (size_t frame = 0; frame < count; frame++)
        total += frame_llr_q12(memory->speaker[frame].log_sum_q12, memory->ubm[frame].log_sum_q12);
    return total;
}

static void score_chunk(const gmmc_roster *roster, const int16_t *frames, const gmmc_selection *selections,
                        size_t count, const uint8_t *wanted, int64_t *totals, chunk_memory *memory)
{
    const gmmc_ubm *ubm = roster->ubm;
    roster->kernel->summarise(ubm->gaussians, ubm->components, ubm->dimensions, frames, selections, count,
                              memory->ubm, memory->z_q8);
    for (size_t first = 0; first < roster->count; first += TILE) {
        size_t speakers = roster->count - first < TILE ? roster->count - first : TILE;
        /* An empty slot scores exactly zero. */
        if (roster->tiles[first / TILE].rows && (!wanted || memchr(wanted + first, 1, speakers)))
            roster->kernel->score_tile(&roster->tiles[first / TILE], (uint32_t)speakers, ubm->dimensions,
                                       memory->ubm, memory->z_q8, count, totals + first);
    }
    for (size_t at = 0; at < roster->count && at < MOST_LONE_SPEAKERS; at++)
        if (roster->entries[at].lone.shifts_q6)
            totals[at] += roster->kernel->score_lone(&roster->entries[at].lone, ubm->dimensions, memory->ubm,
                                                     memory->z_q8, count);
    for (size_t at = 0; at < roster->count; at++)
        if (roster->entries[at].records && (!wanted || wanted[at]))
            totals[at] +=
                score_whole_gaussians(roster, &roster->entries[at], frames, selections, count, memory);
}

gmmc_status gmmc_roster_score(const gmmc_roster *roster, const int16_t *frames,
                              const gmmc_selection *selections, size_t count, const uint8_t *wanted,
                              int64_t *totals)
{
    /* With one tile there is nothing to share, so short chunks keep z in the nearest cache. */
    size_t stride = round_up4(roster->ubm->dimensions), chunk = roster->count <= TILE ? 64 : CHUNK_FRAMES;
    chunk_memory *memory = malloc(sizeof *memory + chunk * GMMC_TOP * stride * sizeof(int16_t) + OVERREAD);
    if (!memory)
        return GMMC_NO_ROOM;
    for (size_t first = 0; first < count; first += chunk)
        score_chunk(roster, frames + first * stride, selections + first,
                    count - first < chunk ? count - first : chunk, wanted, totals, memory);
    free(memory);
    return GMMC_OK;
}

static void add_tile_products(const speaker_tile *tile, const gmmc_ubm *ubm, const float *values,
                              size_t speakers, float *products)
{
    const int8_t *shifts = tile->rows;
    for (size_t index = 0; index < ubm->components; index++, values += round_up4(ubm->dimensions)) {
        float sums[TILE][2] = {{0}};
        for (size_t d = 0; d < ubm->dimensions; d += 2, shifts += 2 * TILE)
            for (size_t slot = 0; slot < TILE; slot++) {
                sums[slot][0] += shifts[2 * slot] * values[d];
                sums[slot][1] += shifts[2 * slot + 1] * values[d + 1];
            }
        for (size_t slot = 0; slot < speakers; slot++)
            products[slot] += (sums[slot][0] + sums[slot][1]) * (float)(1 << (tile->sizes[index][slot] & 3));
    }
}

static float lone_product(const lone_speaker *lone, const gmmc_ubm *ubm, const float *values)
{
    const int16_t *shifts = lone->shifts_q6;
    float product = 0;
    for (size_t index = 0; index < ubm->components; index++) {
        float sums[2] = {0};
        for (size_t d = 0; d < ubm->dimensions; d++)
            sums[d % 2] += shifts[d] * values[d];
        product += sums[0] + sums[1];
        shifts += lone_row_length(ubm->dimensions);
        values += round_up4(ubm->dimensions);
    }
    return product;
}

void gmmc_roster_products(const gmmc_roster *roster, const float *values, float *products)
{
    for (size_t first = 0; first < roster->count; first += TILE) {
        size_t speakers = roster->count - first < TILE ? roster->count - first : TILE;
        if (roster->tiles[first / TILE].rows)
            add_tile_products(&roster->tiles[first / TILE], roster->ubm, values, speakers, products + first);
    }
    for (size_t at = 0; at < roster->count && at < MOST_LONE_SPEAKERS; at++)
        if (roster->entries[at].lone.shifts_q6)
            products[at] += lone_product(&roster->entries[at].lone, roster->ubm, values);
}

void gmmc_roster_results(const gmmc_roster *roster, const int64_t *totals, uint32_t frames, int32_t *llrs_q16,
                         int32_t *scores_q16)
{
    for (size_t at = 0; at < roster->count; at++) {
        const gmmc_tally tally = {totals[at], frames};
        const roster_entry *entry = &roster->entries[at];
        llrs_q16[at] = gmmc_mean_llr_q16(&tally);
        scores_q16[at] =
            gmmc_calibrated_q16(roster->ubm, entry->header, entry->file_size, frames, llrs_q16[at]);
    }
}
