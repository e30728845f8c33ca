/* Endless audio to one decision for each utterance. Time is counted in hops of 10 ms.
 *
 * Asleep, the listener only measures each hop's level, and keeps the last few hops. A loud one wakes it, and
 * the verifier then hears those hops and all that follow. The gate's frames mark out the utterances. */
#include "arithmetic.h"
#include "internal.h"
#include "lanes.h"

#define HOPS_A_SECOND 100
/* The gate gives its first frames after 15 hops. So the kept hops can lie where its statistics will. */
#define KEPT_HOPS 14
/* A frame of speech comes out of the gate about this long after it was heard. */
#define GATE_DELAY_HOPS 9
#define GAP_HOPS 32       /* without speech, which end an utterance */
#define WORD_GAP_HOPS 100 /* the same, after a lone word */
#define LONGEST_WORD_HOPS 100
#define LONGEST_HOPS 500 /* of an utterance; longer talk is cut into pieces */
#define CALM_HOPS 30     /* without a loud one, after which the listener sleeps */
/* A first word is an extra chance for a stranger, so it must pass by this much to be reported at once. */
#define WORD_MARGIN_Q16 ((int32_t)1 << 16)

/* Differences over this many samples peak at 1 and 3 kHz, and ignore an offset and most hum. */
#define LEVEL_LAG 4
#define LEAST_LOUD_LEVEL (2 * GMMC_HOP)
/* The floor follows a lower level in 40 ms, and a higher one in 2.5 s. */
#define FLOOR_FALL_BITS 2
#define FLOOR_RISE_BITS 8

static int16_t *kept_hop(gmmc_listener *listener, uint32_t place)
{
    return (int16_t *)&listener->verifier.heard.learnt.shifts_q11 + place * GMMC_HOP;
}

/* Whether the hop has twice the floor's level. */
static int is_loud(gmmc_listener *listener, const int16_t *hop)
{
    int32_t level = 0;
    UNROLL(4)
    for (int at = LEVEL_LAG; at < GMMC_HOP; at++)
        level += lane_abs((int32_t)hop[at] - hop[at - LEVEL_LAG]);
    int32_t floor_q8 = listener->floor_q8;
    int32_t excess_q8 = level * 256 - floor_q8;
    /* After digital silence, the first sound is the best guess at the floor. */
    int bits = !floor_q8 ? 0 : excess_q8 < 0 ? FLOOR_FALL_BITS : FLOOR_RISE_BITS;
    listener->floor_q8 += excess_q8 >> bits;
    return excess_q8 > floor_q8 + (int32_t)LEAST_LOUD_LEVEL * 256;
}

static void clear(void *start, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((uint8_t *)start)[at] = 0;
}

/* Drops all evidence. The gate keeps its context, so it misses nothing of what follows. */
GMMC_COLD static void forget(gmmc_listener *listener)
{
    gmmc_verifier *verifier = &listener->verifier;
    gmmc_hearing *hearing = &verifier->frontend.state.learnt;
    listener->held_frames = 0;
    verifier->frontend.speech = 0;
    hearing->gate.run_q7 = 0;
    hearing->gate.sureness_q7 = 0;
    clear(hearing->means_q19, sizeof hearing->means_q19);
    clear(&hearing->voice, sizeof hearing->voice);
    gmmc_statistics_start(&verifier->heard.learnt, verifier->ubm);
}

GMMC_COLD static void fall_asleep(gmmc_listener *listener)
{
    gmmc_frontend *frontend = &listener->verifier.frontend;
    clear(&frontend->framing, sizeof frontend->framing);
    clear(&frontend->state.learnt.gate, sizeof frontend->state.learnt.gate);
    listener->awake = 0;
    listener->kept = 0;
    listener->place = 0;
    listener->filled = 0;
}

/* Plays the kept hops, oldest first. */
GMMC_COLD static void wake(gmmc_listener *listener)
{
    for (uint32_t age = listener->kept; age; age--) {
        uint32_t place = (listener->place + KEPT_HOPS - age) % KEPT_HOPS;
        gmmc_verifier_hear(&listener->verifier, kept_hop(listener, place), GMMC_HOP);
    }
    gmmc_statistics_start(&listener->verifier.heard.learnt, listener->verifier.ubm);
    listener->awake = 1;
}

static void count_failure(gmmc_listener *listener, int accepted)
{
    if (accepted)
        listener->failures = 0;
    else if (listener->failures < UINT16_MAX)
        listener->failures++;
    if (listener->most_failures && listener->failures >= listener->most_failures)
        listener->pause_left = listener->pause_hops;
}

/* Returns 0 if the evidence is not speech. */
GMMC_COLD static int judge(gmmc_listener *listener, gmmc_utterance *utterance)
{
    if (gmmc_hearing_check(&listener->verifier.frontend) != GMMC_OK)
        return 0;
    *utterance = (gmmc_utterance){listener->first_speech, listener->last_speech, GMMC_PAUSED, {0}};
    if (!listener->pause_left)
        utterance->status = gmmc_verifier_decide(&listener->verifier, listener->one_in, &utterance->decision);
    return 1;
}

/* Decides on the evidence, and returns whether to report it.
 *
 * People pause between the words of a passphrase. So with `may_wait`, a lone word is held for the next,
 * unless it clearly names somebody. Then it is reported at once, and the next word is no news. */
GMMC_COLD static int end_utterance(gmmc_listener *listener, gmmc_utterance *utterance, int may_wait)
{
    uint32_t frames = listener->verifier.frontend.speech;
    int is_reported = judge(listener, utterance);
    if (is_reported) {
        const gmmc_decision *decision = &utterance->decision;
        int is_word = utterance->end - utterance->start < LONGEST_WORD_HOPS && !listener->held_frames;
        int is_clear = decision->accepted && decision->score_q16 - WORD_MARGIN_Q16 >= decision->threshold_q16;
        int follows_a_name =
            listener->word_named && listener->first_speech - listener->word_end < WORD_GAP_HOPS;
        if (is_word && follows_a_name)
            is_reported = is_clear && decision->speaker != listener->word_speaker;
        listener->word_end = listener->last_speech;
        listener->word_named = is_word && is_reported && is_clear;
        listener->word_speaker = decision->speaker;
        if (is_word && may_wait && !follows_a_name && !is_clear) {
            listener->held_frames = (uint8_t)frames;
            return 0;
        }
    }
    if (is_reported && utterance->status == GMMC_OK)
        count_failure(listener, utterance->decision.accepted);
    forget(listener);
    return is_reported;
}

static int hear_hop(gmmc_listener *listener, gmmc_utterance *utterance)
{
    const uint32_t *frames = &listener->verifier.frontend.speech;
    uint32_t before = *frames;
    uint32_t judged = listener->now - GATE_DELAY_HOPS;
    gmmc_verifier_hear(&listener->verifier, listener->hop, GMMC_HOP);
    if (*frames != before) {
        if (!before)
            listener->first_speech = judged - *frames;
        listener->last_speech = judged;
    }
    int awaits_a_word = listener->held_frames &&
                        *frames < listener->held_frames + (uint32_t)GMMC_WORD_FRAMES &&
                        judged - listener->word_end < WORD_GAP_HOPS;
    int has_stopped = judged - listener->last_speech >= GAP_HOPS && !awaits_a_word;
    int is_too_long = judged - listener->first_speech >= LONGEST_HOPS;
    int is_reported =
        *frames && (has_stopped || is_too_long) && end_utterance(listener, utterance, has_stopped);
    if (!*frames && listener->calm == CALM_HOPS)
        fall_asleep(listener);
    return is_reported;
}

uint32_t gmmc_listener_spare_hops(const gmmc_listener *listener)
{
    int32_t left = GAP_HOPS;
    if (listener->verifier.frontend.speech) {
        uint32_t judged = listener->now - GATE_DELAY_HOPS;
        left = lane_min(GAP_HOPS - (int32_t)(judged - listener->last_speech),
                        LONGEST_HOPS - (int32_t)(judged - listener->first_speech));
    }
    /* The last of those could end an utterance, and the first may be nearly full already. */
    return (uint32_t)lane_max(left - 2, 0);
}

static void keep_hop(gmmc_listener *listener)
{
    listener->place = listener->place == KEPT_HOPS - 1 ? 0 : (uint8_t)(listener->place + 1);
    if (listener->kept < KEPT_HOPS)
        listener->kept++;
    if (!listener->calm)
        wake(listener);
}

GMMC_COLD gmmc_status gmmc_listener_start(gmmc_listener *listener, const gmmc_ubm *ubm, uint32_t rate,
                                          const gmmc_speaker *speakers, uint16_t count, uint32_t one_in)
{
    clear(listener, sizeof *listener);
    listener->one_in = one_in;
    listener->calm = CALM_HOPS;
    if (one_in < 2)
        return GMMC_INVALID;
    if (!ubm->bands)
        return GMMC_UNSUPPORTED;
    gmmc_status status = gmmc_decimator_start(&listener->verifier.decimator, ubm, rate);
    return status == GMMC_OK ? gmmc_verifier_start(&listener->verifier, ubm, speakers, NULL, count) : status;
}

GMMC_COLD gmmc_status gmmc_listener_replace(gmmc_listener *listener, const gmmc_speaker *speakers,
                                            uint16_t count)
{
    gmmc_verifier *verifier = &listener->verifier;
    if (!verifier->frontend.ubm)
        return GMMC_INVALID;
    /* A listener that had no speakers heard nothing, so what it holds is from before a break. */
    if (!verifier->count) {
        forget(listener);
        fall_asleep(listener);
    }
    listener->word_named = 0;
    return gmmc_verifier_adopt(verifier, verifier->frontend.ubm, speakers, NULL, count);
}

GMMC_COLD void gmmc_listener_limit(gmmc_listener *listener, uint16_t most_failures, uint16_t pause_seconds,
                                   uint16_t failures_so_far)
{
    listener->most_failures = most_failures;
    listener->pause_hops = (uint32_t)pause_seconds * HOPS_A_SECOND;
    listener->failures = failures_so_far;
    listener->pause_left = most_failures && failures_so_far >= most_failures ? listener->pause_hops : 0;
}

int gmmc_listener_next(gmmc_listener *listener, const int16_t **pcm, size_t *count, gmmc_utterance *utterance)
{
    while (*count && listener->verifier.count) {
        int16_t *hop = listener->awake ? listener->hop : kept_hop(listener, listener->place);
        size_t written = gmmc_decimate(&listener->verifier.decimator, pcm, count, hop + listener->filled,
                                       (size_t)(GMMC_HOP - listener->filled));
        listener->filled = (uint8_t)(listener->filled + written);
        if (listener->filled < GMMC_HOP)
            return 0;
        listener->filled = 0;
        listener->now++;
        if (listener->pause_left)
            listener->pause_left--;
        if (is_loud(listener, hop))
            listener->calm = 0;
        else if (listener->calm < CALM_HOPS)
            listener->calm++;
        if (!listener->awake)
            keep_hop(listener);
        else if (hear_hop(listener, utterance))
            return 1;
    }
    return 0;
}

GMMC_COLD int gmmc_listener_flush(gmmc_listener *listener, gmmc_utterance *utterance)
{
    if (!listener->verifier.count)
        return 0;
    int is_reported = end_utterance(listener, utterance, 0);
    listener->word_named = 0;
    fall_asleep(listener);
    return is_reported;
}
