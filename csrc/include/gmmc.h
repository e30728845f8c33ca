/* gmmc: speaker verification in freestanding, integer C99.
 *
 * The library uses no heap, no libm and no globals. The caller owns every structure and buffer. Files are
 * checked once, when opened, and then used in place, so they must outlive the structures that view them.
 * Opened UBMs and speakers are read-only and may be shared between threads.
 *
 *     gmmc_ubm_open(&ubm, ubm_bytes, ubm_size);
 *     gmmc_speaker_open(&speaker, &ubm, speaker_bytes, speaker_size, NULL, workspace, sizeof workspace);
 *     gmmc_verifier_start_at(&verifier, &ubm, 16000, &speaker, &tally, 1);
 *     gmmc_verifier_feed(&verifier, pcm, count);            // as often as samples arrive
 *     gmmc_verifier_decide(&verifier, 100, &decision);      // at 1 false accept in 100
 *
 * A name that ends in _qN is fixed point with N fraction bits.
 */
#ifndef GMMC_H
#define GMMC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These three size the structures below. The defaults fit the bundled UBM. A UBM that needs more is refused
 * with GMMC_NO_ROOM. */
#ifndef GMMC_MAX_DIMENSIONS
/* A multiple of 4, up to 128. Arduino's builder would take a comment on the next line as part of the value.
 */
#define GMMC_MAX_DIMENSIONS 40
#endif
#ifndef GMMC_MAX_WINDOW
/* 256 serves 8 kHz, and 512 also serves 16 kHz. */
#define GMMC_MAX_WINDOW 256
#endif
/* 1 leaves out the voice network, and decides by the Gaussians alone. */
#ifndef GMMC_SMALL
#define GMMC_SMALL 0
#endif

#if GMMC_SMALL == 0
#define GMMC_POOLED 192
#define GMMC_VOICE_HISTORY 1344
#define GMMC_KEPT_SHIFT int16_t
#elif GMMC_SMALL == 1
#define GMMC_POOLED 1
#define GMMC_VOICE_HISTORY 1
#define GMMC_KEPT_SHIFT int8_t
#else
#error "GMMC_SMALL must be 0 or 1"
#endif
#if GMMC_MAX_DIMENSIONS % 4 || GMMC_MAX_DIMENSIONS < 4 || GMMC_MAX_DIMENSIONS > 128
#error "GMMC_MAX_DIMENSIONS must be a multiple of 4, from 4 to 128"
#endif
#if GMMC_MAX_WINDOW != 256 && GMMC_MAX_WINDOW != 512
#error "GMMC_MAX_WINDOW must be 256 or 512"
#endif

/* The linker knows these functions by names that spell out the sizes. So code that was compiled with other
 * sizes than the library fails to link, where it would have overrun its structures. */
#define GMMC_JOIN(name, label, value) GMMC_JOIN_EXPANDED(name, label, value)
#define GMMC_JOIN_EXPANDED(name, label, value) name##label##value
#define GMMC_SIZED(name)                                                                                     \
    GMMC_JOIN(                                                                                               \
        GMMC_JOIN(GMMC_JOIN(name, _MAX_DIMENSIONS_, GMMC_MAX_DIMENSIONS), _MAX_WINDOW_, GMMC_MAX_WINDOW),    \
        _SMALL_, GMMC_SMALL)

#define gmmc_ubm_open GMMC_SIZED(gmmc_ubm_open)
#define gmmc_image_open GMMC_SIZED(gmmc_image_open)
#define gmmc_frontend_start GMMC_SIZED(gmmc_frontend_start)
#define gmmc_frontend_next GMMC_SIZED(gmmc_frontend_next)
#define gmmc_verifier_start GMMC_SIZED(gmmc_verifier_start)
#define gmmc_verifier_start_at GMMC_SIZED(gmmc_verifier_start_at)
#define gmmc_listener_start GMMC_SIZED(gmmc_listener_start)
#define gmmc_enroller_start GMMC_SIZED(gmmc_enroller_start)
#define gmmc_verifier_feed GMMC_SIZED(gmmc_verifier_feed)

/* Bytes of workspace that are enough to open a compact speaker file of `file_bytes`. */
#define GMMC_WORKSPACE_BYTES(components, dimensions, file_bytes)                                             \
    (2 * ((((components) + 63) / 64 * 4L) * (((dimensions) + 3) / 4 * 4) + (components) + 2 +                \
          2L * (file_bytes)))

/* Declarations shared with the Python binding start here. */

#define GMMC_TOP 5              /* Gaussians scored for each frame */
#define GMMC_WORD_FRAMES 16     /* a voiceprint can be judged on one word */
#define GMMC_MIN_FRAMES 50      /* any other speaker needs half a second of speech */
#define GMMC_RUNNING_FRAMES 150 /* and 1.5 s while audio is still arriving */
#define GMMC_FRAME_MAX 16383    /* features lie within plus and minus this */
#define GMMC_MAX_FILTERS 32
#define GMMC_MAX_CEPSTRA 24
#define GMMC_PITCHES 48
#define GMMC_LOOP_FRAMES 104
#define GMMC_BANDS 48
#define GMMC_GATE_FRAMES 12
#define GMMC_GATE_HISTORY 448
#define GMMC_PRINT_ROWS 64 /* the most Gaussians in a voiceprint */
#define GMMC_PRINT_COLUMNS 32
#define GMMC_PRINT_VALUES 2048
#define GMMC_VECTOR 96
#define GMMC_HOP 80 /* samples in 10 ms, at 8 kHz */
#define GMMC_DECIMATOR_SUMS 6

typedef enum {
    GMMC_OK = 0,
    GMMC_WRONG_KIND,    /* not this kind of file */
    GMMC_NEWER_VERSION, /* written by a later release */
    GMMC_DAMAGED,       /* cut short, or the checksum does not match */
    GMMC_INVALID,       /* the checksum matches, but the content or an argument breaks the rules */
    GMMC_WRONG_UBM,
    GMMC_UNSUPPORTED, /* a float model, or a UBM without the section that the call needs */
    GMMC_MISALIGNED,
    GMMC_NO_ROOM,
    GMMC_NO_LEVELS, /* the Lloyd-Max table that the speaker needs was not supplied */
    GMMC_TOO_LITTLE_SPEECH,
    GMMC_NOT_SPEECH, /* there is sound, but it is unlike speech */
    GMMC_NOT_FOUND,
    GMMC_FLASH_FAILED,
    GMMC_STALE,         /* a handle from before its image changed, or a speaker that did not open */
    GMMC_BAD_SIGNATURE, /* the update was altered, or signed with another key */
    GMMC_REPLAYED,      /* the device has already taken this update, or a later one */
    GMMC_OTHER_VOICE,   /* the speech is unlike the speaker, or the takes, that it would be added to */
    GMMC_TOO_QUIET,
    GMMC_CLIPPED,
    GMMC_PAUSED /* the listener judges nobody for now, after too many failures */
} gmmc_status;

/* Background model */

/* Private: where an image keeps its speakers now. All zero for a UBM that is not in an image. */
typedef struct {
    const uint8_t *current, *spare;
    uint32_t slot_size, counter;
} gmmc_slots;

typedef struct {
    uint32_t id;
    uint16_t components;
    uint16_t dimensions;
    uint8_t version; /* 2 if its speakers can be voiceprints */
    /* The rest is private: views of the file's sections, NULL where one is absent. */
    const uint8_t *gaussians, *shortlists, *frontend, *priors, *calibration;
    const uint8_t *bands, *gate, *voice, *compensation, *scoring;
    gmmc_slots slots;
} gmmc_ubm;

/* `bytes` must be aligned to 4. */
gmmc_status gmmc_ubm_open(gmmc_ubm *ubm, const uint8_t *bytes, size_t size);

/* Front end: samples to frames */

/* Private: the window of samples that is being filled. Start it at zero. */
typedef struct {
    uint32_t hop_sums[4], hop_peaks[4]; /* of the magnitudes in each hop, newest first */
    int16_t previous;
    uint16_t filled; /* samples in the newest hop, until it is whole */
    union {
        int16_t values[GMMC_MAX_WINDOW];
        struct {
            int32_t words[4];
        } blocks[GMMC_MAX_WINDOW / 8];
    } samples;
} gmmc_framing;

/* Private: voice activity, and the counts behind GMMC_NOT_SPEECH. */
typedef struct {
    uint32_t passed, voiced, gliding, moving; /* counts of frames */
    int32_t envelope_lead;
    int32_t floor_q16, peak_q16, evidence_q8;
    int16_t salience_q8[GMMC_PITCHES];
    uint16_t mismatch[GMMC_LOOP_FRAMES];
    uint8_t fingerprints[2 * GMMC_LOOP_FRAMES];
    uint16_t trust, hangover;
    int16_t streaks_q4[3], tonal; /* `tonal` is the longest streak's excess over speech's, in frames */
    int16_t pitch_q6, run_start_q6, voiced_pitch_q6;
    uint8_t started, cursor, run;
} gmmc_detector;

/* Private: the front end of a version 1 UBM. */
typedef struct {
    uint16_t weight;
    uint8_t newest, analysed;
    gmmc_detector detector;
    int32_t mean_q14[GMMC_MAX_CEPSTRA], variance_q12[GMMC_MAX_CEPSTRA], rasta_q12[GMMC_MAX_CEPSTRA];
    int16_t history[5][GMMC_MAX_CEPSTRA + 4];
} gmmc_cepstra;

/* Private: the network that finds speech. */
typedef struct {
    int32_t level_q7, run_q7, sureness_q7;
    uint8_t heard, newest, step;
    union {
        int16_t bands_q7[GMMC_GATE_FRAMES][GMMC_BANDS];
        int32_t alignment;
    } recent;
    int16_t history[GMMC_GATE_HISTORY];
} gmmc_gate;

/* Private: weighted sums of the voice network's features. */
typedef struct {
    uint32_t weight_q8;
    uint64_t sums_q15[GMMC_POOLED], squares_q22[GMMC_POOLED];
} gmmc_pool;

/* Private: the network that tells voices apart. */
typedef struct {
    uint8_t step;
    union {
        int16_t bands_q7[2][GMMC_BANDS];
        int32_t alignment;
    } pair;
    int16_t history[GMMC_VOICE_HISTORY];
    gmmc_pool pool;
} gmmc_voice;

/* Private: the front end of a version 2 UBM. */
typedef struct {
    uint8_t waiting; /* frames of speech not yet given out */
    uint8_t sparing; /* whether only the second frame of each pair is given out */
    uint8_t pooling; /* whether the voice network runs */
    int32_t means_q19[GMMC_BANDS];
    gmmc_gate gate;
    gmmc_voice voice;
} gmmc_hearing;

typedef struct {
    uint32_t speech; /* frames given out, at up to 100 a second */
    uint32_t
        repeated; /* version 1: frames that would have been speech, but for repeating the last second's */
    /* The rest is private. */
    const gmmc_ubm *ubm;
    gmmc_framing framing;
    union {
        gmmc_cepstra cepstral;
        gmmc_hearing learnt;
    } state;
} gmmc_frontend;

gmmc_status gmmc_frontend_start(gmmc_frontend *frontend, const gmmc_ubm *ubm);
/* The rate of the mono PCM that the UBM takes, or 0 if it has no front end. */
uint32_t gmmc_sample_rate(const gmmc_ubm *ubm);
/* Consumes samples, advancing *pcm and *count, until a speech frame is ready (returns 1) or none are left
 * (returns 0). `frame` has room for GMMC_MAX_DIMENSIONS values. */
int gmmc_frontend_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame);

/* Selection: the part of scoring that all speakers share */

typedef struct {
    uint16_t index[GMMC_TOP]; /* best first; past the UBM's last Gaussian where it has too few */
} gmmc_selection;

/* `frame` is aligned to 4 and holds the UBM's dimensions, rounded up to a multiple of 4. */
void gmmc_select(const gmmc_ubm *ubm, const int16_t *frame, gmmc_selection *selection);
void gmmc_select_exhaustive(const gmmc_ubm *ubm, const int16_t *frame, gmmc_selection *selection);

/* Speakers: this half links without the front end and selection, for cards */

/* Lloyd-Max tables, in the layout of formats/SPEC.md. Only the ones in use need be present. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} gmmc_levels;

typedef struct {
    const uint8_t *mask, *statistics, *indices;
} gmmc_stream;

typedef struct gmmc_speaker {
    /* All private. */
    const gmmc_ubm *ubm; /* NULL unless the speaker is open */
    const uint8_t *bytes;
    uint32_t size;
    int (*mean_shift)(const struct gmmc_speaker *speaker, uint16_t index, int16_t *shift);
    const uint8_t *levels, *proxies;
    gmmc_stream streams[3];
    const int16_t *coefficients;
    const uint16_t *row_starts, *residuals;
    int32_t residual_unit;
    uint16_t components;
    uint8_t bits, route, is_print, has_vector;
    const uint8_t *slot; /* the image's slot that holds the file, or NULL */
    uint32_t counter;    /* that slot's, when the file was opened */
    uint32_t checksum;
} gmmc_speaker;

/* Opens a file of either codec. Lloyd-Max files need `levels`; compact files need `workspace`, aligned to 4,
 * for as long as the speaker is in use. Either may otherwise be NULL. */
gmmc_status gmmc_speaker_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes, size_t size,
                              const gmmc_levels *levels, void *workspace, size_t workspace_size);
/* For programs that use one codec and should not link the other. */
gmmc_status gmmc_lloyd_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes, size_t size,
                            const gmmc_levels *levels);
gmmc_status gmmc_compact_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes, size_t size,
                              void *workspace, size_t workspace_size);

/* One speaker's evidence so far. Start it at zero. */
typedef struct {
    int64_t total;
    uint32_t frames;
} gmmc_tally;

/* Adds one frame, laid out as for gmmc_select. A frame or selection out of range is refused, so both may come
 * from outside. */
gmmc_status gmmc_tally_add(gmmc_tally *tally, const gmmc_speaker *speaker, const int16_t *frame,
                           const gmmc_selection *selection);

typedef struct {
    int32_t llr_q16;       /* mean log-likelihood ratio a frame, in nats */
    int32_t score_q16;     /* calibrated log-likelihood ratio */
    int32_t threshold_q16; /* the least score that is accepted */
    uint32_t frames;
    uint16_t speaker; /* which of the verifier's speakers scored best */
    uint8_t accepted;
} gmmc_decision;

/* Decides at one false accept in `one_in` attempts. `accepted` is 0 unless the status is GMMC_OK. */
gmmc_status gmmc_decide(const gmmc_speaker *speaker, const gmmc_tally *tally, uint32_t one_in,
                        gmmc_decision *decision);

/* Verifier: samples to a decision */

/* Which Gaussians have been a frame's best. Speech visits many. Start it at zero. */
typedef struct {
    uint8_t visited[32];
    uint16_t count;
} gmmc_variety;

/* Private: how a speaker moves one Gaussian. */
typedef struct {
    union {
        int16_t values[GMMC_MAX_DIMENSIONS];
        int32_t alignment;
    } row;
    uint16_t index, exponent;
} gmmc_shift;

/* Private: how the speech so far has moved each Gaussian. */
typedef struct {
    uint32_t frames, relevance_q8;
    uint32_t counts_q8[GMMC_PRINT_ROWS];
    int16_t shifts_q11[GMMC_PRINT_ROWS][GMMC_PRINT_COLUMNS];
} gmmc_statistics;

/* Private: the filters that bring a microphone's rate down to the UBM's. */
typedef struct {
    int32_t sums_q14[GMMC_DECIMATOR_SUMS], chains_q2[2][4];
    uint8_t factor, phase, turn;
} gmmc_decimator;

typedef struct gmmc_verifier {
    gmmc_frontend frontend;
    /* The rest is private. */
    union {
        struct {
            gmmc_shift recent[GMMC_TOP];
            gmmc_variety variety;
        } cepstral;
        gmmc_statistics learnt;
    } heard;
    const gmmc_ubm *ubm;
    const gmmc_speaker *speakers;
    gmmc_tally *tallies;
    uint32_t stamp; /* of the speakers that it was started with */
    uint16_t count;
    void (*feed)(struct gmmc_verifier *verifier, const int16_t *pcm, size_t count);
    gmmc_decimator decimator;
} gmmc_verifier;

/* `speakers` and `tallies` are arrays of `count`, at least 1. Voiceprints alone need no tallies, so it may
 * then be NULL. The samples will be at `rate`: the UBM's own, or for an 8 kHz UBM also 16000, 32000 or 48000.
 * Any other gives GMMC_UNSUPPORTED. */
gmmc_status gmmc_verifier_start_at(gmmc_verifier *verifier, const gmmc_ubm *ubm, uint32_t rate,
                                   const gmmc_speaker *speakers, gmmc_tally *tallies, uint16_t count);
/* The same, for samples at gmmc_sample_rate(ubm). It links no filters. */
gmmc_status gmmc_verifier_start(gmmc_verifier *verifier, const gmmc_ubm *ubm, const gmmc_speaker *speakers,
                                gmmc_tally *tallies, uint16_t count);
void gmmc_verifier_feed(gmmc_verifier *verifier, const int16_t *pcm, size_t count);
/* Whether a decision may be acted on before the audio ends. Until then, the first turn of a loop or the start
 * of a tone can pass for speech. Pass &verifier.frontend. */
int gmmc_heard_enough(const gmmc_frontend *frontend);
/* The result for the best speaker: at the end of the audio, or at any time after gmmc_heard_enough. The
 * threshold rises with the number of speakers, so that `one_in` holds for all of them together. */
gmmc_status gmmc_verifier_decide(const gmmc_verifier *verifier, uint32_t one_in, gmmc_decision *decision);

/* Listener: endless audio to one decision for each utterance. It needs voiceprints. */

typedef struct {
    uint32_t start, end; /* in hundredths of a second since the listener started, modulo 2^32 */
    gmmc_status status;  /* GMMC_OK, GMMC_PAUSED, or GMMC_STALE once the speakers have changed */
    gmmc_decision decision;
} gmmc_utterance;

typedef struct {
    uint32_t now;      /* hundredths of a second heard */
    uint16_t failures; /* rejections since the last accept */
    uint8_t awake;     /* 0 while it only watches the level */
    /* The rest is private. */
    uint8_t filled, calm, kept, place, held_frames, word_named;
    uint16_t most_failures, word_speaker;
    uint32_t one_in, first_speech, last_speech, word_end, pause_hops, pause_left;
    int32_t floor_q8;
    int16_t hop[GMMC_HOP];
    gmmc_verifier verifier;
} gmmc_listener;

/* `rate`, `speakers` and `one_in` are as for a verifier. `one_in` holds for each utterance. */
gmmc_status gmmc_listener_start(gmmc_listener *listener, const gmmc_ubm *ubm, uint32_t rate,
                                const gmmc_speaker *speakers, uint16_t count, uint32_t one_in);
/* Changes the speakers, and keeps the clock, the limit and the utterance so far. After a failure the listener
 * hears nothing until another call succeeds. If the UBM has changed too, start the listener again instead. */
gmmc_status gmmc_listener_replace(gmmc_listener *listener, const gmmc_speaker *speakers, uint16_t count);
/* From `most_failures` rejections in a row, each one pauses the decisions. To keep the limit over a restart,
 * store `listener->failures` and pass it as `failures_so_far`. */
void gmmc_listener_limit(gmmc_listener *listener, uint16_t most_failures, uint16_t pause_seconds,
                         uint16_t failures_so_far);
/* Consumes samples, advancing *pcm and *count, until an utterance has ended (returns 1) or none are left
 * (returns 0). */
int gmmc_listener_next(gmmc_listener *listener, const int16_t **pcm, size_t *count,
                       gmmc_utterance *utterance);
/* For the end of the audio, or a break in it. Returns 1 if that ended an utterance. */
int gmmc_listener_flush(gmmc_listener *listener, gmmc_utterance *utterance);

/* Enroller: takes of speech to a speaker file. It needs a version 2 UBM. */

#define GMMC_ENROLMENT_FRAMES 100 /* the least speech in all: three takes of one word */
#define GMMC_UPDATE_ONE_IN 1000   /* a false accept into a speaker's file lasts, so updates are strict */

/* Private: of a voiceprint's shifts, then of its vector. */
typedef struct {
    uint32_t energy;        /* of the shifts */
    int32_t inverse_q30[2]; /* 0 for a part that is empty */
} gmmc_lengths;

/* Private: a voiceprint before compression. */
typedef struct {
    int8_t shifts_q6[GMMC_PRINT_VALUES];
    int8_t vector[GMMC_VECTOR];
    uint8_t has_vector;
    uint32_t frames;
    gmmc_lengths lengths;
} gmmc_voiceprint;

/* Private: the statistics as they were after the last good take. */
typedef struct {
    uint32_t frames, counts_q8[GMMC_PRINT_ROWS];
    GMMC_KEPT_SHIFT shifts[GMMC_PRINT_ROWS][GMMC_PRINT_COLUMNS];
    gmmc_pool pool;
} gmmc_takes;

typedef struct {
    uint32_t takes; /* that were kept */
    /* The rest is private. */
    const gmmc_ubm *ubm;
    uint32_t clipped;
    int16_t lowest, highest;
    uint8_t was_at_rail;
    gmmc_decimator decimator;
    union {
        gmmc_frontend frontend;
        gmmc_voiceprint print;
    } work;
    gmmc_statistics statistics;
    gmmc_takes kept;
} gmmc_enroller;

/* `rate` is as for a verifier. The first take starts at once. */
gmmc_status gmmc_enroller_start(gmmc_enroller *enroller, const gmmc_ubm *ubm, uint32_t rate);
void gmmc_enroller_feed(gmmc_enroller *enroller, const int16_t *pcm, size_t count);
/* The speech so far, in per cent of `seconds`, up to 100. */
uint32_t gmmc_enroller_progress(const gmmc_enroller *enroller, uint16_t seconds);
/* Keeps the take, and starts the next. Or drops it, and says why: GMMC_TOO_QUIET, GMMC_CLIPPED,
 * GMMC_TOO_LITTLE_SPEECH, GMMC_NOT_SPEECH, or GMMC_OTHER_VOICE if it is unlike the earlier takes. */
gmmc_status gmmc_enroller_end_take(gmmc_enroller *enroller);
/* Writes the best speaker file of at most `room` bytes, which is at least 128. If a take with speech in it is
 * still open, that is ended first, and its failure is returned. More takes may follow, whatever the status.
 */
gmmc_status gmmc_enroller_finish(gmmc_enroller *enroller, uint8_t *file, size_t room, size_t *size);
/* The same, but the file is `speaker` with the takes added. They must first pass as that speaker, or the
 * status is GMMC_OTHER_VOICE. */
gmmc_status gmmc_enroller_update(gmmc_enroller *enroller, const gmmc_speaker *speaker, uint8_t *file,
                                 size_t room, size_t *size);

/* Card: matching in one exchange, as formats/CARD.md defines it. It links without the front end. */

typedef struct {
    const gmmc_speaker *holder; /* an open voiceprint */
    uint32_t one_in;
    uint8_t most_tries; /* 1 to 15 */
    /* The tries that are left, in memory that keeps them without power. `store_tries` returns 0 once the
     * value is safe. After a power cut it must read as the old value, the new one, or more than `most_tries`.
     */
    uint8_t (*load_tries)(void *context);
    int (*store_tries)(void *context, uint8_t tries);
    void *context;
    uint8_t matched; /* whether the last attempt was the holder's. Start it at zero after every reset. */
} gmmc_card;

/* Takes a command APDU, and returns the status word, which is the whole answer. */
uint16_t gmmc_card_command(gmmc_card *card, const uint8_t *command, size_t size);

/* Images: a UBM and named speakers in memory-mapped flash, as `pycodec image` lays them out */

#define GMMC_MAX_NAME 200   /* bytes, without the closing zero */
#define GMMC_FLASH_BLOCK 32 /* bytes in each call to `program`, unless `unit_bytes` is more */

/* Offsets count from the start of the image. The first three callbacks return 0 on success, once their work
 * is finished and visible at the image's address. Fields that a part does not need stay zero. */
typedef struct {
    /* Copies up to a block. It may fail where a torn write left an ECC error. NULL reads in place. */
    int (*read)(void *context, uint32_t offset, uint8_t *bytes, size_t size);
    /* Writes one aligned unit, from RAM aligned to 4. No unit is written twice between erases. */
    int (*program)(void *context, uint32_t offset, const uint8_t *block);
    /* Erases the sector that starts at `offset`. */
    int (*erase)(void *context, uint32_t offset);
    void *context;
    uint32_t sector_bytes; /* a power of two */
    /* For flash that programs more than a block at once: that size, a power of two up to the sector's, and as
     * many bytes of RAM, aligned to 4. */
    uint32_t unit_bytes;
    uint8_t *unit_buffer;
    /* For flash that faults or gives noise where it is erased. Returns whether the unit that starts at
     * `offset` is erased. Such a unit is never read. */
    int (*is_blank)(void *context, uint32_t offset);
} gmmc_flash;

typedef struct {
    gmmc_ubm ubm;
    gmmc_levels levels;
    uint32_t size; /* bytes of flash that the image takes */
    /* The rest is private. */
    const uint8_t *bytes;
    const gmmc_flash *flash;
    uint32_t slot_size, room, current, spare;
} gmmc_image;

/* A speaker file in the image. */
typedef struct {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    uint32_t counter; /* private */
} gmmc_entry;

/* `bytes` is aligned to 4, and `size` may be more than the image takes. With `flash` NULL, the image is only
 * read. Otherwise this also erases whatever an interrupted change left behind; if that fails, the status is
 * GMMC_FLASH_FAILED and the image is open all the same. */
gmmc_status gmmc_image_open(gmmc_image *image, const uint8_t *bytes, size_t size, const gmmc_flash *flash);
/* Steps to the next speaker, or returns GMMC_NOT_FOUND after the last. Start `entry` at zero. */
gmmc_status gmmc_image_next(const gmmc_image *image, gmmc_entry *entry);
gmmc_status gmmc_image_find(const gmmc_image *image, const char *name, gmmc_entry *entry);
/* gmmc_speaker_open, for an entry of this image. */
gmmc_status gmmc_entry_open(gmmc_speaker *speaker, const gmmc_image *image, const gmmc_entry *entry,
                            void *workspace, size_t workspace_size);

/* A change leaves the old speakers or the new ones, whenever power is cut. GMMC_OK means that it is made and
 * that the old bytes are erased. Entries, speakers and verifiers that view the old bytes then give
 * GMMC_STALE, and accept nobody. */

/* Adds or replaces a speaker, which was opened with this image's `ubm` and `levels`. */
gmmc_status gmmc_image_put(gmmc_image *image, const char *name, const gmmc_speaker *speaker);
gmmc_status gmmc_image_erase(gmmc_image *image, const char *name);

/* Updates: a speaker, a removal or a whole image, as `pycodec sign` writes them */

#define GMMC_SIGNATURE_BYTES 64
/* Neither 0 nor 1, which crypto libraries return with opposite meanings. */
#define GMMC_SIGNATURE_GOOD 0x6b3d

typedef struct {
    /* The flash that updates may change, in whole sectors. The image is at its start. The counter takes its
     * last two sectors, or four where a sector is one program unit, and those must start out erased. */
    const uint8_t *bytes;
    uint32_t size;
    const gmmc_flash *flash;
    /* Returns GMMC_SIGNATURE_GOOD only for the trusted key's ECDSA P-256 signature of the message's SHA-256.
     * The signature is r and then s, big-endian. */
    int (*check_signature)(const void *key, const uint8_t *message, size_t size, const uint8_t *signature);
    const void *key;
} gmmc_updater;

/* Makes the change, and leaves `image` open on the result. `image` need not be open before. `bytes` is
 * aligned to 4, lies outside the updater's flash and stays unchanged during the call; `size` may be more than
 * the update takes. A speaker needs `workspace` as for gmmc_speaker_open, but only during the call.
 *
 * After a power cut, every older update is still refused, and this one can be applied again until it is
 * finished. The speakers are the old or the new ones; or, part way through a whole image, there is no image.
 */
gmmc_status gmmc_update_apply(gmmc_image *image, const gmmc_updater *updater, const uint8_t *bytes,
                              size_t size, void *workspace, size_t workspace_size);
/* The counter of the latest update that was begun, or 0 before the first. */
gmmc_status gmmc_update_counter(const gmmc_updater *updater, uint32_t *counter);

/* Declarations shared with the Python binding end here. */

#ifdef __cplusplus
}
#endif
#endif
