/* Finds a frame's best Gaussians: the best root first, then the best of that root's shortlist. */
#include "gaussian.h"

GMMC_INLINE int is_saturated(int32_t key)
{
    return key >> 14 == KEY_COST_BIAS - 1;
}

GMMC_INLINE void clear(int32_t *best)
{
    for (int at = 0; at < GMMC_TOP; at++)
        best[at] = EMPTY_KEY;
}

GMMC_INLINE int32_t z_squared(const int16_t *frame, const uint8_t *means, const uint8_t *scales, uint32_t d)
{
    int32_t z = rounded_shift(((int32_t)frame[d] - load_i16_at(means, d)) * load_i16_at(scales, d), 15);
    return z * z;
}

GMMC_INLINE int32_t four_squares(const int16_t *frame, const uint8_t *means, const uint8_t *scales)
{
    return z_squared(frame, means, scales, 0) + z_squared(frame, means, scales, 1) +
           z_squared(frame, means, scales, 2) + z_squared(frame, means, scales, 3);
}

/* Gives up, with the same outcome, as soon as the key cannot come in under `bar`. The last four dimensions
 * go first, since pitch and voicing are there, and they tell Gaussians apart soonest. */
static int32_t key_under(int32_t bar, const uint8_t *record, int32_t index, const int16_t *frame,
                         uint32_t stride)
{
    const uint8_t *means = record_means(record), *scales = record_scales(record, stride);
    int32_t penalty_q12 = record_penalty_q12(record), precision = record_precision(record);
    int32_t room_q6 = (bar >> 14) + KEY_COST_BIAS - (penalty_q12 >> 6) + 1;
    int32_t limit = is_saturated(bar) ? INT32_MAX : room_q6 * ((int32_t)1 << 2 * precision);
    const int16_t *last = frame + stride - 4;
    int32_t distance = four_squares(last, scales - 8, scales + 2 * stride - 8);
    for (; distance < limit; frame += 4, means += 8, scales += 8) {
        if (frame == last)
            return ranking_key(distance, penalty_q12, precision, index);
        distance += four_squares(frame, means, scales);
    }
    return EMPTY_KEY;
}

/* Puts the `kept` smallest keys first in `best`, in order. With `indices` NULL it takes every record. */
static void rank_records(const uint8_t *records, const uint8_t *indices, uint32_t count, const int16_t *frame,
                         uint32_t stride, int32_t *best, uint32_t kept)
{
    clear(best);
    for (uint32_t at = 0; at < count; at++) {
        uint16_t index = (uint16_t)(indices ? load_i16_at(indices, at) : (int32_t)at);
        int32_t key = key_under(best[kept - 1], records + index * record_size(stride), index, frame, stride);
        if (key < best[kept - 1])
            keep_best(best, key);
    }
}

#include "arm_select.h"

static void select_among(const gmmc_ubm *ubm, const uint8_t *indices, uint16_t count, const int16_t *frame,
                         gmmc_selection *selection)
{
    int32_t best[GMMC_TOP];
    rank_records(ubm->gaussians, indices, count, frame, round_up4(ubm->dimensions), best, GMMC_TOP);
    for (int at = 0; at < GMMC_TOP; at++)
        selection->index[at] = (uint16_t)(best[at] & KEY_INDEX_MASK);
}

void gmmc_select_exhaustive(const gmmc_ubm *ubm, const int16_t *frame, gmmc_selection *selection)
{
    select_among(ubm, NULL, ubm->components, frame, selection);
}

void gmmc_select(const gmmc_ubm *ubm, const int16_t *frame, gmmc_selection *selection)
{
    if (!ubm->shortlists) {
        gmmc_select_exhaustive(ubm, frame, selection);
        return;
    }
    int32_t best[GMMC_TOP];
    rank_records(ubm->shortlists + SHORTLISTS_BYTES, NULL, load_u16(ubm->shortlists + SHORTLISTS_ROOTS),
                 frame, round_up4(ubm->dimensions), best, 1);
    select_among(ubm, shortlist(ubm, (uint16_t)(best[0] & KEY_INDEX_MASK)),
                 load_u16(ubm->shortlists + SHORTLISTS_LENGTH), frame, selection);
}
