/* One frame's log-likelihood ratio for one speaker, straight from the speaker's file. */
#include "handles.h"
#include "speaker.h"

int gmmc_narrow_shift(int16_t *shift, uint16_t dimensions, int magnitudes)
{
    if (magnitudes < 128)
        return 0;
    int exponent = (int)lane_min(lane_top_bit(magnitudes) - 6, 3);
    for (uint16_t d = 0; d < dimensions; d++)
        shift[d] = (int16_t)lane_clamp(rounded_shift(shift[d], exponent), 127);
    return exponent;
}

static int32_t gaussian_term_q12(const gmmc_gaussian *gaussian, uint16_t dimensions, const int16_t *frame)
{
    uint32_t z_squared_q16 = 0;
    for (uint16_t d = 0; d < dimensions; d++) {
        int32_t z =
            whiten_q8((int32_t)frame[d] - gaussian->means[d], gaussian->scales[d], gaussian->precision);
        z_squared_q16 += (uint32_t)(z * z);
    }
    return term_q12(gaussian->penalty_q12, z_squared_q16);
}

typedef struct {
    uint32_t z_squared_q16;
    int32_t shift_dot_z, shift_squared;
} frame_sums;

static frame_sums whitened_sums(const uint8_t *record, const int16_t *frame, const int16_t *shift,
                                uint16_t dimensions)
{
    const uint8_t *means = record_means(record), *scales = record_scales(record, round_up4(dimensions));
    int32_t precision = record_precision(record);
    frame_sums sums = {0, 0, 0};
    for (uint16_t d = 0; d < dimensions; d++) {
        int32_t z = whiten_q8((int32_t)frame[d] - load_i16_at(means, d), load_i16_at(scales, d), precision);
        sums.z_squared_q16 += (uint32_t)(z * z);
        sums.shift_dot_z += z * shift[d];
        sums.shift_squared += (int32_t)shift[d] * shift[d];
    }
    return sums;
}

#include "arm_score.h"

static const gmmc_shift *rebuilt(gmmc_shift *shift, const gmmc_speaker *speaker, uint16_t index)
{
    uint16_t dimensions = speaker->ubm->dimensions;
    int magnitudes = speaker->mean_shift ? speaker->mean_shift(speaker, index, shift->row.values) : 0;
    for (uint16_t d = magnitudes ? dimensions : 0; d < round_up4(dimensions); d++)
        shift->row.values[d] = 0;
    shift->exponent = (uint16_t)gmmc_narrow_shift(shift->row.values, dimensions, magnitudes);
    shift->index = index;
    return shift;
}

GMMC_INLINE int is_selected(const gmmc_selection *selection, uint16_t index)
{
    UNROLL(GMMC_TOP)
    for (int rank = 0; rank < GMMC_TOP; rank++)
        if (selection->index[rank] == index)
            return 1;
    return 0;
}

/* A shift that is not there takes the place of one that this frame does not need. */
GMMC_INLINE const gmmc_shift *recalled(gmmc_shift *recent, const gmmc_speaker *speaker,
                                       const gmmc_selection *selection, uint16_t index)
{
    UNROLL(GMMC_TOP)
    for (int slot = 0; slot < GMMC_TOP; slot++)
        if (recent[slot].index == index)
            return &recent[slot];
    gmmc_shift *spare = recent;
    while (spare < recent + GMMC_TOP - 1 && is_selected(selection, spare->index))
        spare++;
    return rebuilt(spare, speaker, index);
}

static int32_t own_key(const gmmc_speaker *speaker, uint16_t index, const int16_t *frame)
{
    gmmc_gaussian gaussian;
    int32_t distance = 0;
    gmmc_lloyd_gaussian(speaker, index, &gaussian);
    for (uint16_t d = 0; d < speaker->ubm->dimensions; d++) {
        int32_t z = rounded_shift(((int32_t)frame[d] - gaussian.means[d]) * gaussian.scales[d], 15);
        distance += z * z;
    }
    return ranking_key(distance, gaussian.penalty_q12, gaussian.precision, index);
}

/* For speakers with their own weights or variances; those not adapted from the UBM also choose their own. */
GMMC_NOINLINE static void whole_gaussian_terms(const gmmc_speaker *speaker, const int16_t *frame,
                                               const gmmc_selection *selection, int32_t *terms_q12)
{
    int32_t best[GMMC_TOP];
    for (int rank = 0; rank < GMMC_TOP; rank++)
        best[rank] = speaker->route == ROUTE_ADAPTED ? selection->index[rank] : EMPTY_KEY;
    for (uint16_t index = 0; speaker->route != ROUTE_ADAPTED && index < speaker->components; index++)
        keep_best(best, own_key(speaker, index, frame));
    for (unsigned rank = 0; rank < GMMC_TOP && rank < speaker->components; rank++) {
        gmmc_gaussian gaussian;
        gmmc_lloyd_gaussian(speaker, (uint16_t)(best[rank] & KEY_INDEX_MASK), &gaussian);
        terms_q12[rank] = gaussian_term_q12(&gaussian, speaker->ubm->dimensions, frame);
    }
}

static int in_range(const gmmc_ubm *ubm, const int16_t *frame, const gmmc_selection *selection)
{
    UNROLL(GMMC_TOP)
    for (unsigned rank = 0; rank < GMMC_TOP; rank++)
        if (rank < ubm->components && selection->index[rank] >= ubm->components)
            return 0;
    for (const int16_t *end = frame + ubm->dimensions; frame != end; frame++)
        if (*frame > GMMC_FRAME_MAX || *frame < -GMMC_FRAME_MAX)
            return 0;
    return 1;
}

GMMC_NOINLINE static int32_t mixture_q12(const int32_t *terms_q12)
{
    return log_sum_q12(terms_q12);
}

/* Apart from its caller, so that `fresh` has left a card's stack before whole Gaussians are built. */
GMMC_NOINLINE static void shifted_terms(const gmmc_speaker *speaker, const int16_t *frame,
                                        const gmmc_selection *selection, gmmc_shift *recent,
                                        int32_t *ubm_terms_q12, int32_t *speaker_terms_q12)
{
    const gmmc_ubm *ubm = speaker->ubm;
    for (unsigned rank = 0; rank < GMMC_TOP; rank++) {
        if (rank >= ubm->components) {
            ubm_terms_q12[rank] = speaker_terms_q12[rank] = UNUSED_TERM_Q12;
            continue;
        }
        gmmc_shift fresh;
        uint16_t index = selection->index[rank];
        const uint8_t *record = ubm_record(ubm, index);
        const gmmc_shift *shift =
            recent ? recalled(recent, speaker, selection, index) : rebuilt(&fresh, speaker, index);
        frame_sums sums = whitened_sums(record, frame, shift->row.values, ubm->dimensions);
        int32_t ratio_q12 = shift_ratio_q12(sums.shift_dot_z * (1 << shift->exponent),
                                            sums.shift_squared << 2 * shift->exponent);
        ubm_terms_q12[rank] = term_q12(record_penalty_q12(record), sums.z_squared_q16);
        speaker_terms_q12[rank] = speaker->mean_shift ? ubm_terms_q12[rank] + ratio_q12 : UNUSED_TERM_Q12;
    }
}

void gmmc_score_frame(gmmc_tally *tally, const gmmc_speaker *speaker, const int16_t *frame,
                      const gmmc_selection *selection, gmmc_shift *recent)
{
    int32_t ubm_terms_q12[GMMC_TOP], speaker_terms_q12[GMMC_TOP];
    if (tally->frames == INT32_MAX)
        return;
    shifted_terms(speaker, frame, selection, recent, ubm_terms_q12, speaker_terms_q12);
    if (!speaker->mean_shift)
        whole_gaussian_terms(speaker, frame, selection, speaker_terms_q12);
    tally->total += frame_llr_q12(mixture_q12(speaker_terms_q12), mixture_q12(ubm_terms_q12));
    tally->frames++;
}

gmmc_status gmmc_tally_add(gmmc_tally *tally, const gmmc_speaker *speaker, const int16_t *frame,
                           const gmmc_selection *selection)
{
    if (!is_in_place(speaker))
        return GMMC_STALE;
    if ((uintptr_t)frame % FRAME_ALIGNMENT)
        return GMMC_MISALIGNED;
    if (!in_range(speaker->ubm, frame, selection) || tally->frames == INT32_MAX)
        return GMMC_INVALID;
    gmmc_score_frame(tally, speaker, frame, selection, NULL);
    return GMMC_OK;
}
