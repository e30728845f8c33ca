/* Posterior sums for EM and MAP. Costs are integer; only the sums are floating point. */

/* Gaussians further than this behind a frame's best hold under 0.03% of its posterior each. */
#define PRUNE_Q6 (12 * 64)
#define FRAMES_BEFORE_FLUSH 4096
#define MAX_MOMENT_LANES ((2 * GMMC_MAX_DIMENSIONS + GMMC_LANES) / GMMC_LANES)
#define SLOTS_AT_ONCE 4

typedef union {
    float_lane all;
    float each[GMMC_LANES];
} float_values;

typedef union {
    float_lane lanes[MAX_MOMENT_LANES];
    float values[MAX_MOMENT_LANES * GMMC_LANES];
} frame_moments;

typedef struct {
    lane_values (*keys)[VECTORS];
    float_values *partial; /* [Gaussians][width] */
    uint32_t *alive, *pairs;
    size_t width;
} statistics_memory;

/* For one vector of frames, replaces keys with likelihoods relative to the best, and lists the pairs of a
 * Gaussian and a lane that survive pruning. Returns how many. Few do, unpredictably, so this avoids branches.
 */
LANE_INLINE uint32_t likely_pairs(const statistics_memory *memory, uint32_t count, size_t v, lane best_q6,
                                  lane *total_q16)
{
    uint32_t gaussians = 0, listed = 0;
    for (uint32_t g = 0; g < count; g++) {
        uint32_t slots = positive_lanes(PRUNE_Q6 + best_q6 - (memory->keys[g][v].all >> 14));
        memory->alive[gaussians] = g << 16 | slots;
        gaussians += slots != 0;
    }
    for (uint32_t at = 0; at < gaussians; at++) {
        uint32_t g = memory->alive[at] >> 16, slots = memory->alive[at] & 0xffff;
        lane behind_q6 = (memory->keys[g][v].all >> 14) - best_q6;
        memory->keys[g][v].all = exp2_minus_q16(behind_q6 * 64) & ((behind_q6 - PRUNE_Q6) >> 31);
        *total_q16 += memory->keys[g][v].all;
        uint32_t *next = memory->pairs + listed;
        listed += (uint32_t)__builtin_popcount(slots);
        do {
            for (int step = 0; step < SLOTS_AT_ONCE; step++, slots &= slots - 1)
                *next++ = g << 16 | (uint32_t)__builtin_ctz(slots | 1 << 16);
        } while (slots);
    }
    return listed;
}

LANE_INLINE void add_pairs(const statistics_memory *memory, uint32_t listed, size_t v,
                           const frame_moments *moments, size_t width)
{
    for (uint32_t at = 0; at < listed; at++) {
        size_t g = memory->pairs[at] >> 16, slot = memory->pairs[at] & 0xffff;
        float likelihood = (float)memory->keys[g][v].each[slot];
        for (size_t group = 0; group < width; group++)
            memory->partial[g * width + group].all += likelihood * moments[slot].lanes[group];
    }
}

/* Adds the `used` frames of one vector, and returns their cost. */
LANE_INLINE double add_vector(const statistics_memory *memory, const candidates *all, const int16_t *frames,
                              size_t used, size_t v, lane best_key, int squares)
{
    size_t dimensions = all->dimensions;
    lane_values best_q6 = {best_key >> 14}, total_q16 = {splat(0)};
    uint32_t listed = likely_pairs(memory, all->count, v, best_q6.all, &total_q16.all);
    frame_moments moments[GMMC_LANES];
    double cost = 0;
    for (size_t slot = 0; slot < GMMC_LANES; slot++) {
        float *values = moments[slot].values, share = 1.0f / (float)total_q16.each[slot];
        if (slot >= used) {
            memset(values, 0, memory->width * sizeof(float_lane));
            continue;
        }
        const int16_t *frame = frames + slot * round_up4(all->dimensions);
        moments[slot].lanes[memory->width - 1] = (float_lane){0};
        values[0] = share;
        for (size_t d = 0; d < dimensions; d++)
            values[1 + d] = share * frame[d];
        for (size_t d = 0; squares && d < dimensions; d++)
            values[1 + dimensions + d] = values[1 + d] * frame[d];
        /* Both parts of a key were rounded down, by half a unit on average. */
        cost += (best_q6.each[slot] + KEY_COST_BIAS + 1) / 64.0 + 16 + log2f(share);
    }
    /* The usual widths get loops of their own, unrolled. */
    if (memory->width == 3)
        add_pairs(memory, listed, v, moments, 3);
    else if (memory->width == 5)
        add_pairs(memory, listed, v, moments, 5);
    else if (memory->width == 10)
        add_pairs(memory, listed, v, moments, 10);
    else
        add_pairs(memory, listed, v, moments, memory->width);
    return cost;
}

LANE_FUNCTION gmmc_status accumulate(const candidates *all, const int16_t *frames, size_t count, int squares,
                                     double *sums, double *cost)
{
    size_t columns = 1 + all->dimensions * (squares ? 2 : 1), width = (columns + GMMC_LANES - 1) / GMMC_LANES;
    size_t padded = (all->count + BLOCK - 1) / BLOCK * BLOCK, listed_bytes = 4 * (padded + SLOTS_AT_ONCE);
    void *block = malloc(padded * (VECTORS + width + 1) * sizeof(lane) + listed_bytes + CACHE_LINE);
    if (!block)
        return GMMC_NO_ROOM;
    statistics_memory memory = {.keys = at_cache_line(block), .width = width};
    memory.partial = (float_values *)(memory.keys + padded);
    memory.alive = (uint32_t *)(memory.partial + padded * width);
    memory.pairs = memory.alive + padded;
    memset(memory.partial, 0, padded * width * sizeof(float_values));

    for (size_t first = 0; first < count; first += GROUP_FRAMES) {
        frame_group x;
        lane best[VECTORS] = {splat(EMPTY_KEY), splat(EMPTY_KEY)};
        transpose_frames(frames, all->dimensions, NULL, first, count, VECTORS, x);
        for (uint32_t g = 0; g < all->count; g += BLOCK) {
            block_keys(all, g, x, VECTORS, memory.keys + g);
            for (uint32_t at = 0; at < BLOCK * VECTORS; at++)
                best[at % VECTORS] =
                    lane_min(best[at % VECTORS], memory.keys[g + at / VECTORS][at % VECTORS].all);
        }
        for (size_t v = 0, start = first; v < VECTORS && start < count; v++, start += GMMC_LANES)
            *cost += add_vector(&memory, all, frames + start * round_up4(all->dimensions), count - start, v,
                                best[v], squares);
        if ((first + GROUP_FRAMES) % FRAMES_BEFORE_FLUSH == 0 || first + GROUP_FRAMES >= count) {
            for (size_t g = 0; g < all->count; g++)
                for (size_t column = 0; column < columns; column++)
                    sums[g * columns + column] += ((const float *)(memory.partial + g * width))[column];
            memset(memory.partial, 0, padded * width * sizeof(float_values));
        }
    }
    free(block);
    return GMMC_OK;
}
