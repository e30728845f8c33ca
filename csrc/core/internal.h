/* Steps of the core that the host library and the Python binding also call. Not a stable interface. */
#ifndef GMMC_INTERNAL_H
#define GMMC_INTERNAL_H

#include "gmmc.h"

#define LN2_Q16 45426
#define TEST_TERM 1                      /* the one quality term that does not depend on the speaker */
#define FULL_POOL_Q8 ((uint32_t)1 << 30) /* a day of speech */

/* Declarations shared with the Python binding start here. */

typedef struct {
    int32_t cosines_q16[2], llr_q16;
    int32_t has_vector; /* whether both voiceprints have one */
} gmmc_likeness;

/* These need a version 2 UBM. */
void gmmc_statistics_start(gmmc_statistics *statistics, const gmmc_ubm *ubm);
void gmmc_voiceprint_make(gmmc_voiceprint *print, const gmmc_ubm *ubm, const gmmc_statistics *statistics,
                          const gmmc_pool *pool);
/* Sets the lengths from the values. */
void gmmc_voiceprint_measure(gmmc_voiceprint *print, const gmmc_ubm *ubm);
/* The size of a file that codes `rows` Gaussians. */
uint32_t gmmc_print_bytes(const gmmc_ubm *ubm, uint32_t bits, uint32_t rows, int has_vector);
/* The best use of `size` bytes. */
void gmmc_print_plan(const gmmc_ubm *ubm, size_t size, int has_vector, uint32_t *bits, uint32_t *rows);
/* Writes at most gmmc_print_bytes, and returns how many. `bits` is from 1 to 8. */
uint32_t gmmc_print_encode(const gmmc_voiceprint *print, const gmmc_ubm *ubm, uint32_t bits, uint32_t rows,
                           uint8_t *file);
/* Replaces `print` with the mean of itself and the stored speaker, weighted by their frames. It first has to
 * pass as that speaker at one false accept in `one_in`, or nothing changes. */
gmmc_status gmmc_print_merge(gmmc_voiceprint *print, const gmmc_speaker *stored, uint32_t one_in);
/* What a card compares with its threshold. Both are voiceprint files of one UBM. */
int32_t gmmc_card_score_q16(const gmmc_speaker *holder, const gmmc_speaker *attempt);

/* `bytes` and `size` are a checked speaker file, of any codec. */
void gmmc_quality_terms(const uint8_t *bytes, uint32_t size, uint32_t frames, int32_t *terms_q16);
int32_t gmmc_calibrated_q16(const gmmc_ubm *ubm, const uint8_t *bytes, uint32_t size, uint32_t frames,
                            int32_t llr_q16);
int32_t gmmc_threshold_q16(const gmmc_ubm *ubm, int normalised, uint32_t one_in);
int32_t gmmc_mean_llr_q16(const gmmc_tally *tally);

/* Brings a microphone's samples to the UBM's rate. Returns GMMC_UNSUPPORTED for a rate that it cannot. */
gmmc_status gmmc_decimator_start(gmmc_decimator *decimator, const gmmc_ubm *ubm, uint32_t rate);
/* Consumes samples, advancing *pcm and *count, until it has written `room` or none are left. Returns how many
 * it wrote. At the UBM's own rate, it copies. */
size_t gmmc_decimate(gmmc_decimator *decimator, const int16_t **pcm, size_t *count, int16_t *out,
                     size_t room);

/* The listener will judge nothing in this many more hops of samples, whatever they hold. */
uint32_t gmmc_listener_spare_hops(const gmmc_listener *listener);

/* The checks on a whole recording that keep loops and buzzes from being scored. */
void gmmc_variety_add(gmmc_variety *variety, uint16_t best_gaussian);
gmmc_status gmmc_check_speech(const gmmc_ubm *ubm, const gmmc_frontend *frontend,
                              const gmmc_variety *variety);

/* Declarations shared with the Python binding end here. */

int32_t gmmc_test_term_q16(uint32_t frames);
int64_t gmmc_weighted_terms_q32(const uint8_t *weights_q16, const int32_t *terms_q16);
int32_t gmmc_score_q16(int64_t score_q32);

/* Each front end's gmmc_frontend_next, and the learnt one's gmmc_check_speech. */
int gmmc_cepstra_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame);
int gmmc_hearing_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame);
gmmc_status gmmc_hearing_check(const gmmc_frontend *frontend);

/* The part of gmmc_verifier_start that takes the speakers. It leaves what has been heard. */
gmmc_status gmmc_verifier_adopt(gmmc_verifier *verifier, const gmmc_ubm *ubm, const gmmc_speaker *speakers,
                                gmmc_tally *tallies, uint16_t count);
/* gmmc_verifier_feed, for samples that are at the UBM's rate. */
void gmmc_verifier_hear(gmmc_verifier *verifier, const int16_t *pcm, size_t count);

/* gmmc_voiceprint_make, from statistics that a function gives a Gaussian at a time. */
typedef void gmmc_row_reader(const void *source, uint32_t row, int16_t *shifts_q11);
void gmmc_voiceprint_read(gmmc_voiceprint *print, const gmmc_ubm *ubm, gmmc_row_reader *read_row,
                          const void *source, uint32_t frames, const gmmc_pool *pool);

/* Neighbouring windows overlap, so statistics take only the second frame of each pair. It counts for both. */
void gmmc_statistics_add(gmmc_statistics *statistics, const gmmc_ubm *ubm, const int16_t *frame,
                         const gmmc_selection *selection);
/* `pool` has some weight. */
void gmmc_voice_vector(const uint8_t *section, const gmmc_pool *pool, int8_t *vector);
void gmmc_lengths_of(gmmc_lengths *lengths, uint32_t of_shifts, uint32_t of_vector);

/* Checks a voiceprint file, once the speaker views its bytes and its UBM. */
gmmc_status gmmc_print_view(gmmc_speaker *speaker);
/* The frames of speech behind a file, to within 5%. */
uint32_t gmmc_print_frames(const gmmc_speaker *speaker);
/* Reads a Gaussian's levels, or after those a row's worth of the vector, and steps *indices past them.
 * Returns 0 if the file leaves that row out. */
int gmmc_print_row(const gmmc_speaker *speaker, uint32_t row, const uint8_t **indices, int8_t *levels);
static inline int32_t gmmc_cosine_q16(int32_t product, int32_t inverse_q30, int32_t other_inverse_q30)
{
    int64_t along_q8 = (int64_t)product * inverse_q30 >> 22;
    return (int32_t)(along_q8 * other_inverse_q30 >> 22);
}
/* `products` are the dot products of a file's levels with the voiceprint, and `lengths` are the levels'. */
void gmmc_print_likeness(const gmmc_ubm *ubm, const gmmc_voiceprint *print, int32_t spread_q10,
                         const gmmc_lengths *lengths, const int32_t *products, gmmc_likeness *likeness);
void gmmc_print_compare(const gmmc_speaker *speaker, const gmmc_voiceprint *print, gmmc_likeness *likeness);
int32_t gmmc_print_score_q16(const gmmc_ubm *ubm, const gmmc_likeness *likeness, const int32_t *terms_q16);
void gmmc_print_decide(const gmmc_speaker *speaker, const gmmc_voiceprint *print, uint32_t one_in,
                       gmmc_decision *decision);

#endif
