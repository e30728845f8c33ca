/* The core's enroller and listener, as calls that take only numbers. page/core.js is the other side.
 *
 * Files and samples come in through the inbox. A call that can fail returns the fault's name, or NULL. */
#include "gmmc.h"
#include "layout.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

#define INBOX_BYTES (512 * 1024)
#define MOST_SPEAKERS 100
#define LARGEST_VOICEPRINT_BYTES 4096
#define ENROLLED_BYTES 512
#define FALSE_ACCEPTS_ONE_IN 100

typedef const char *fault;
typedef union {
    uint8_t bytes[INBOX_BYTES];
    int16_t samples[INBOX_BYTES / 2];
    uint32_t alignment;
} buffer;

static buffer inbox, ubm_file;
static gmmc_ubm ubm;

static uint8_t speaker_files[MOST_SPEAKERS][LARGEST_VOICEPRINT_BYTES];
static gmmc_speaker speakers[MOST_SPEAKERS];
static uint16_t speaker_count;

static gmmc_enroller enroller;
static size_t enrolled_size;

static gmmc_listener listener;
static const int16_t *unheard;
static size_t unheard_count;

static fault fault_of(gmmc_status status)
{
    static const fault names[] = {
        [GMMC_WRONG_KIND] = "wrong kind",
        [GMMC_NEWER_VERSION] = "newer version",
        [GMMC_DAMAGED] = "damaged",
        [GMMC_INVALID] = "invalid",
        [GMMC_WRONG_UBM] = "wrong ubm",
        [GMMC_UNSUPPORTED] = "unsupported",
        [GMMC_TOO_LITTLE_SPEECH] = "too little speech",
        [GMMC_NOT_SPEECH] = "not speech",
        [GMMC_OTHER_VOICE] = "other voice",
        [GMMC_TOO_QUIET] = "too quiet",
        [GMMC_CLIPPED] = "clipped",
    };
    if (status == GMMC_OK)
        return NULL;
    return status < sizeof names / sizeof *names && names[status] ? names[status] : "unexpected";
}

uint8_t *EXPORT(inbox_address)(void)
{
    return inbox.bytes;
}

size_t EXPORT(inbox_size)(void)
{
    return sizeof inbox;
}

fault EXPORT(open_ubm)(size_t size)
{
    ubm_file = inbox;
    return fault_of(gmmc_ubm_open(&ubm, ubm_file.bytes, size));
}

/* Speakers */

/* The listener stops, until it is started again. */
void EXPORT(forget_speakers)(void)
{
    speaker_count = 0;
    gmmc_listener_replace(&listener, speakers, 0);
}

static fault check_voiceprint(size_t size)
{
    gmmc_speaker speaker;
    gmmc_status status = gmmc_lloyd_open(&speaker, &ubm, inbox.bytes, size, NULL);
    /* Voiceprints need no Lloyd-Max table, and every other model does. */
    if (status == GMMC_NO_LEVELS)
        return "plain model";
    if (status != GMMC_OK)
        return fault_of(status);
    /* Such a speaker's UBM has this one's id, but other thresholds. */
    return inbox.bytes[SPEAKER_BYTES + VOICEPRINT_FLAGS] & OWN_CALIBRATION_FLAG ? "recalibrated" : NULL;
}

fault EXPORT(add_speaker)(size_t size)
{
    fault found = check_voiceprint(size);
    if (found)
        return found;
    if (size > LARGEST_VOICEPRINT_BYTES)
        return "too large";
    if (speaker_count == MOST_SPEAKERS)
        return "full";
    uint8_t *file = speaker_files[speaker_count];
    __builtin_memcpy(file, inbox.bytes, size);
    return fault_of(gmmc_lloyd_open(&speakers[speaker_count++], &ubm, file, size, NULL));
}

/* Enrolling */

fault EXPORT(enroller_start)(uint32_t rate)
{
    return fault_of(gmmc_enroller_start(&enroller, &ubm, rate));
}

/* Returns the frames of speech in this take so far. */
uint32_t EXPORT(enroller_feed)(size_t count)
{
    gmmc_enroller_feed(&enroller, inbox.samples, count);
    return enroller.work.frontend.speech;
}

fault EXPORT(enroller_end_take)(void)
{
    return fault_of(gmmc_enroller_end_take(&enroller));
}

/* Leaves the speaker's file in the inbox. */
fault EXPORT(enroller_finish)(void)
{
    return fault_of(gmmc_enroller_finish(&enroller, inbox.bytes, ENROLLED_BYTES, &enrolled_size));
}

size_t EXPORT(enroller_file_size)(void)
{
    return enrolled_size;
}

/* Listening */

fault EXPORT(listener_start)(uint32_t rate)
{
    return fault_of(
        gmmc_listener_start(&listener, &ubm, rate, speakers, speaker_count, FALSE_ACCEPTS_ONE_IN));
}

void EXPORT(listener_feed)(size_t count)
{
    unheard = inbox.samples;
    unheard_count = count;
}

/* Returns the next utterance that ends in the samples fed, or NULL once they are used up. */
const int32_t *EXPORT(listener_next)(void)
{
    static struct {
        int32_t start, end, speaker, accepted, score_q16, threshold_q16;
    } report;
    gmmc_utterance heard;
    if (!gmmc_listener_next(&listener, &unheard, &unheard_count, &heard))
        return NULL;
    report.start = (int32_t)heard.start;
    report.end = (int32_t)heard.end;
    report.speaker = heard.decision.speaker;
    report.accepted = heard.decision.accepted;
    report.score_q16 = heard.decision.score_q16;
    report.threshold_q16 = heard.decision.threshold_q16;
    return &report.start;
}
