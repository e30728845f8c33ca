#include "hearing.h"
#include "bands.h"
#include "framing.h"
#include "internal.h"

/* Each step has a function of its own, so that the stack never holds two steps' arrays at once. */

GMMC_NOINLINE static void step_gate(gmmc_frontend *frontend, const int32_t *logs_q7)
{
    VALUES(values, GATE_WIDTH);
    const gmmc_ubm *ubm = frontend->ubm;
    gmmc_gate *gate = &frontend->state.learnt.gate;
    add_frame(gate, ubm->bands + BAND_TYPICAL, logs_q7);
    if (!is_due_a_step(gate))
        return;
    apply_trunk(ubm->gate + GATE_BYTES, GATE_WIDTH, GATE_DILATIONS, gate->history, gate->step,
                recent_frame(gate, 1), values.at);
    gate->step = next_step(gate->step);
    frontend->state.learnt.waiting = gate_passes(gate, ubm, values.at) ? 2 : 0;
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
    if (has_voice_pair(&frontend->state.learnt))
        hear_voice(&frontend->state.learnt.voice, frontend->ubm->voice);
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
