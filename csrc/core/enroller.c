/* Takes of speech to a speaker file, by the steps that a host's enrolment makes. */
#include "arithmetic.h"
#include "handles.h"
#include "internal.h"
#include "lanes.h"
#include "shapes.h"

#define CHUNK 40
/* From the lowest sample to the highest. A host would amplify a take that spans less. */
#define LEAST_SPAN 1024
/* 98% of full scale. One sample there is only a peak, so it takes two in a row. */
#define RAIL 32113
#define SPEECH_SAMPLES_PER_CLIPPED 100
/* The least cosine of a take with the earlier ones: of their vectors, or without those of their shifts. One
 * take is less speech than a calibration covers, and only a clear mismatch should stop it. Of actors'
 * own takes in different moods, 2% fall under these. */
#define LEAST_VECTOR_PER_CENT 23
#define LEAST_SHIFTS_PER_CENT 3
#define TAKES_FILE_BYTES 512
#define LEAST_FILE_BYTES 128
/* A small build keeps the earlier takes in 8 bits a value. */
#define DROPPED_BITS (GMMC_SMALL ? 6 : 0)
#define KEPT_BITS (GMMC_SMALL ? 8 : 16)

/* Once a take is over, a voiceprint is made where the front end was. The pool must lie beyond it. */
typedef char
    pool_is_spared[offsetof(gmmc_frontend, state.learnt.voice.pool) >= sizeof(gmmc_voiceprint) ? 1 : -1];

static gmmc_pool *take_pool(gmmc_enroller *enroller)
{
    return &enroller->work.frontend.state.learnt.voice.pool;
}

GMMC_COLD static void start_take(gmmc_enroller *enroller)
{
    gmmc_frontend *frontend = &enroller->work.frontend;
    gmmc_frontend_start(frontend, enroller->ubm);
    frontend->state.learnt.sparing = 1;
    frontend->state.learnt.pooling = enroller->ubm->voice != NULL;
    enroller->decimator = (gmmc_decimator){.factor = enroller->decimator.factor};
    enroller->lowest = INT16_MAX;
    enroller->highest = INT16_MIN;
    enroller->clipped = 0;
    enroller->was_at_rail = 0;
}

GMMC_COLD gmmc_status gmmc_enroller_start(gmmc_enroller *enroller, const gmmc_ubm *ubm, uint32_t rate)
{
    for (size_t at = 0; at < sizeof *enroller; at++)
        ((uint8_t *)enroller)[at] = 0;
    gmmc_status status =
        ubm->bands ? gmmc_decimator_start(&enroller->decimator, ubm, rate) : GMMC_UNSUPPORTED;
    if (status != GMMC_OK)
        return status;
    enroller->ubm = ubm;
    gmmc_statistics_start(&enroller->statistics, ubm);
    start_take(enroller);
    return GMMC_OK;
}

static void measure_level(gmmc_enroller *enroller, const int16_t *pcm, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        uint8_t is_at_rail = lane_abs(pcm[at]) >= RAIL;
        if (is_at_rail && enroller->was_at_rail && enroller->clipped < UINT32_MAX)
            enroller->clipped++;
        enroller->was_at_rail = is_at_rail;
        enroller->lowest = (int16_t)lane_min(enroller->lowest, pcm[at]);
        enroller->highest = (int16_t)lane_max(enroller->highest, pcm[at]);
    }
}

static void hear(gmmc_enroller *enroller, const int16_t *pcm, size_t count)
{
    union {
        int16_t values[GMMC_MAX_DIMENSIONS];
        int32_t alignment;
    } frame;
    while (gmmc_hearing_next(&enroller->work.frontend, &pcm, &count, frame.values)) {
        gmmc_selection selection;
        gmmc_select(enroller->ubm, frame.values, &selection);
        gmmc_statistics_add(&enroller->statistics, enroller->ubm, frame.values, &selection);
    }
}

void gmmc_enroller_feed(gmmc_enroller *enroller, const int16_t *pcm, size_t count)
{
    int16_t chunk[CHUNK];
    if (!enroller->ubm)
        return;
    measure_level(enroller, pcm, count);
    while (count)
        hear(enroller, chunk, gmmc_decimate(&enroller->decimator, &pcm, &count, chunk, CHUNK));
}

uint32_t gmmc_enroller_progress(const gmmc_enroller *enroller, uint16_t seconds)
{
    /* A second is a hundred frames. */
    uint32_t frames = enroller->statistics.frames;
    return frames < (uint32_t)seconds * 100 ? frames / seconds : 100;
}

/* The earlier takes' statistics: keeping them, reading them, and going back to them */

GMMC_COLD static void keep_take(gmmc_enroller *enroller)
{
    const gmmc_statistics *all = &enroller->statistics;
    const gmmc_pool *pool = take_pool(enroller);
    gmmc_takes *kept = &enroller->kept;
    kept->frames = all->frames;
    for (int row = 0; row < GMMC_PRINT_ROWS; row++) {
        kept->counts_q8[row] = all->counts_q8[row];
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++) {
            int32_t shift = rounded((int32_t)all->shifts_q11[row][d] * 2, DROPPED_BITS + 1);
            kept->shifts[row][d] = (GMMC_KEPT_SHIFT)narrowed(shift, KEPT_BITS);
        }
    }
    enroller->takes++;
    if (kept->pool.weight_q8 + pool->weight_q8 >= FULL_POOL_Q8)
        return;
    kept->pool.weight_q8 += pool->weight_q8;
    for (int at = 0; at < GMMC_POOLED; at++) {
        kept->pool.sums_q15[at] += pool->sums_q15[at];
        kept->pool.squares_q22[at] += pool->squares_q22[at];
    }
}

static void read_kept(const void *source, uint32_t row, int16_t *shifts_q11)
{
    const gmmc_enroller *enroller = source;
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++)
        shifts_q11[d] = (int16_t)(enroller->kept.shifts[row][d] * (1 << DROPPED_BITS));
}

/* A shift is a sum over a count and the relevance. So the newest take's own is a difference of two sums. */
GMMC_COLD static void read_newest(const void *source, uint32_t row, int16_t *shifts_q11)
{
    const gmmc_enroller *enroller = source;
    const gmmc_statistics *all = &enroller->statistics;
    uint32_t before_q8 = enroller->kept.counts_q8[row] + all->relevance_q8;
    uint32_t after_q8 = all->counts_q8[row] + all->relevance_q8;
    read_kept(source, row, shifts_q11);
    for (int d = 0; d < GMMC_PRINT_COLUMNS; d++) {
        int64_t sum_q19 = (int64_t)all->shifts_q11[row][d] * after_q8 - (int64_t)shifts_q11[d] * before_q8;
        int32_t shift_q11 = gmmc_quotient(sum_q19, after_q8 - before_q8 + all->relevance_q8);
        shifts_q11[d] = (int16_t)narrowed(shift_q11, 16);
    }
}

GMMC_COLD static void drop_take(gmmc_enroller *enroller)
{
    gmmc_statistics *all = &enroller->statistics;
    if (all->frames == enroller->kept.frames)
        return;
    all->frames = enroller->kept.frames;
    for (uint32_t row = 0; row < GMMC_PRINT_ROWS; row++) {
        all->counts_q8[row] = enroller->kept.counts_q8[row];
        read_kept(enroller, row, all->shifts_q11[row]);
    }
}

/* Judging a take */

static size_t encode(const gmmc_voiceprint *print, const gmmc_ubm *ubm, uint8_t *file, size_t room)
{
    uint32_t bits, rows;
    gmmc_print_plan(ubm, room, print->has_vector, &bits, &rows);
    return gmmc_print_encode(print, ubm, bits, rows, file);
}

/* Compares the newest take with a speaker made of the earlier ones. */
GMMC_COLD GMMC_NOINLINE static int is_like_the_others(gmmc_enroller *enroller)
{
    const gmmc_ubm *ubm = enroller->ubm;
    gmmc_voiceprint *print = &enroller->work.print;
    uint8_t file[TAKES_FILE_BYTES];
    gmmc_speaker others = {.ubm = ubm, .bytes = file};
    gmmc_likeness likeness;
    gmmc_voiceprint_read(print, ubm, read_kept, enroller, enroller->kept.frames, &enroller->kept.pool);
    others.size = (uint32_t)encode(print, ubm, file, sizeof file);
    uint32_t frames = enroller->statistics.frames - enroller->kept.frames;
    gmmc_voiceprint_read(print, ubm, read_newest, enroller, frames, take_pool(enroller));
    if (gmmc_print_view(&others) != GMMC_OK)
        return 0;
    gmmc_print_compare(&others, print, &likeness);
    int32_t least_per_cent = likeness.has_vector ? LEAST_VECTOR_PER_CENT : LEAST_SHIFTS_PER_CENT;
    return likeness.cosines_q16[likeness.has_vector] * 100 >= least_per_cent * 65536;
}

static gmmc_status judge_take(gmmc_enroller *enroller)
{
    uint32_t frames = enroller->work.frontend.speech;
    uint64_t speech_samples = (uint64_t)frames * (GMMC_HOP * (uint32_t)enroller->decimator.factor);
    gmmc_status status = gmmc_hearing_check(&enroller->work.frontend);
    if ((int32_t)enroller->highest - enroller->lowest < LEAST_SPAN)
        return GMMC_TOO_QUIET;
    if ((uint64_t)enroller->clipped * SPEECH_SAMPLES_PER_CLIPPED > speech_samples)
        return GMMC_CLIPPED;
    if (status != GMMC_OK)
        return status;
    return !enroller->takes || is_like_the_others(enroller) ? GMMC_OK : GMMC_OTHER_VOICE;
}

GMMC_COLD gmmc_status gmmc_enroller_end_take(gmmc_enroller *enroller)
{
    if (!enroller->ubm)
        return GMMC_INVALID;
    gmmc_status status = judge_take(enroller);
    if (status == GMMC_OK)
        keep_take(enroller);
    else
        drop_take(enroller);
    start_take(enroller);
    return status;
}

/* Leaves the voiceprint of every take in place of the front end, if the status is GMMC_OK. */
static gmmc_status gather(gmmc_enroller *enroller, uint32_t least_frames, size_t room)
{
    if (!enroller->ubm)
        return GMMC_INVALID;
    if (room < LEAST_FILE_BYTES)
        return GMMC_NO_ROOM;
    gmmc_status status = enroller->work.frontend.speech ? gmmc_enroller_end_take(enroller) : GMMC_OK;
    if (status != GMMC_OK)
        return status;
    if (enroller->statistics.frames < least_frames)
        return GMMC_TOO_LITTLE_SPEECH;
    gmmc_voiceprint_make(&enroller->work.print, enroller->ubm, &enroller->statistics, &enroller->kept.pool);
    return GMMC_OK;
}

GMMC_COLD gmmc_status gmmc_enroller_finish(gmmc_enroller *enroller, uint8_t *file, size_t room, size_t *size)
{
    *size = 0;
    gmmc_status status = gather(enroller, GMMC_ENROLMENT_FRAMES, room);
    if (status != GMMC_OK)
        return status;
    *size = encode(&enroller->work.print, enroller->ubm, file, room);
    start_take(enroller);
    return GMMC_OK;
}

GMMC_COLD gmmc_status gmmc_enroller_update(gmmc_enroller *enroller, const gmmc_speaker *speaker,
                                           uint8_t *file, size_t room, size_t *size)
{
    *size = 0;
    if (!is_current(speaker))
        return GMMC_STALE;
    if (enroller->ubm && speaker->ubm->id != enroller->ubm->id)
        return GMMC_WRONG_UBM;
    gmmc_status status = gather(enroller, GMMC_WORD_FRAMES, room);
    if (status != GMMC_OK)
        return status;
    status = gmmc_print_merge(&enroller->work.print, speaker, GMMC_UPDATE_ONE_IN);
    if (status == GMMC_OK)
        *size = encode(&enroller->work.print, enroller->ubm, file, room);
    start_take(enroller);
    return status;
}
