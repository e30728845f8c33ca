#include "hearing.h"
#include "bands.h"
#include "framing.h"
#include "internal.h"

int gmmc_hearing_next(gmmc_frontend *frontend, const int16_t **pcm, size_t *count, int16_t *frame)
{
    while (!frontend->state.learnt.waiting) {
        int32_t logs_q7[GMMC_BANDS];
        int32_t shift = gmmc_framing_take(&frontend->framing, BAND_POINTS, pcm, count);
        if (!shift)
            return 0;
        log_bands(frontend->ubm->bands, frontend->framing.samples.values, shift, logs_q7);
        hear_window(frontend, logs_q7);
    }
    if (frontend->state.learnt.sparing)
        next_speech_frame(frontend, NULL);
    next_speech_frame(frontend, frame);
    return 1;
}

GMMC_COLD gmmc_status gmmc_hearing_check(const gmmc_frontend *frontend)
{
    if (frontend->speech < GMMC_WORD_FRAMES)
        return GMMC_TOO_LITTLE_SPEECH;
    int32_t needed_q7 = load_i32_at(frontend->ubm->gate + GATE_SURENESS, 0);
    return frontend->state.learnt.gate.sureness_q7 >= needed_q7 ? GMMC_OK : GMMC_NOT_SPEECH;
}
