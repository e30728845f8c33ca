#include "hearing.h"
#include "bands.h"
#include "framing.h"
#include "internal.h"

/* Each step has a function of its own, so that the stack never holds two steps' arrays at once. */

GMMC_NOINLINE static void step_gate(gmmc_frontend *frontend, const int32_t *logs_q7)
{
    hear_window(frontend, logs_q7);
}

GMMC_NOINLINE static void take_window(gmmc_frontend *frontend, int32_t shift)
{
    int32_t logs_q7[GMMC_BANDS];
    log_bands(frontend->ubm->bands, frontend->framing.samples.values, shift, logs_q7);
    step_gate(frontend, logs_q7);
}

GMMC_NOINLINE static void give_frame(gmmc_frontend *frontend, int16_t *frame)
{
    if (frontend->state.learnt.sparing)
        next_speech_frame(frontend, NULL);
    next_speech_frame(frontend, frame);
}

int gmmc_hearing_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame)
{
    while (!frontend->state.learnt.waiting) {
        int32_t shift = gmmc_framing_take(&frontend->framing, BAND_POINTS, pcm, count);
        if (!shift)
            return 0;
        take_window(frontend, shift);
    }
    give_frame(frontend, frame);
    return 1;
}

GMMC_COLD gmmc_status gmmc_hearing_check(const gmmc_frontend *frontend)
{
    if (frontend->speech < GMMC_WORD_FRAMES)
        return GMMC_TOO_LITTLE_SPEECH;
    int32_t needed_q7 = load_i32_at(frontend->ubm->gate + GATE_SURENESS, 0);
    return frontend->state.learnt.gate.sureness_q7 >= needed_q7 ? GMMC_OK : GMMC_NOT_SPEECH;
}
