/* The learnt front end. The spectrum has a window in each lane. Part of kernel_body.h. */
#include "bands.h"
#include "kernel_networks.h"

#include "hearing.h"

/* Takes a window's bands, and returns whether that has left two frames of speech waiting. */
LANE_APART int step_gate(const gmmc_tables *tables, gmmc_hearing *hearing, const int32_t *logs_q7)
{
    int16_t values[GATE_WIDTH] BUNDLED;
    const gmmc_ubm *ubm = tables->ubm;
    gmmc_gate *gate = &hearing->gate;
    add_frame(gate, ubm->bands + BAND_TYPICAL, logs_q7);
    if (!is_due_a_step(gate))
        return 0;
    apply_bundled_trunk(tables->gate, ubm->gate + GATE_BYTES, GATE_WIDTH, GATE_DILATIONS, gate->history,
                        &gate->step, recent_frame(gate, 1), 1, values);
    hearing->waiting = gate_passes(gate, ubm, values) ? 2 : 0;
    return hearing->waiting;
}

LANE_FUNCTION size_t hearing_batch(const gmmc_tables *tables, gmmc_frontend *frontend, const int16_t *pcm,
                                   size_t count, int16_t *frames)
{
    lane_windows windows = {.shifts = {splat(1)}};
    lane_values logs[GMMC_BANDS];
    gmmc_hearing *hearing = &frontend->state.learnt;
    int16_t pairs[STEPS_AT_ONCE][LAYER_COLUMNS];
    size_t written = 0, steps = 0;
    while (count) {
        int used = take_windows(&frontend->framing, BAND_POINTS, &pcm, &count, &windows);
        if (used)
            log_bands(frontend->ubm->bands, (const int16_t *)windows.samples, windows.shifts.all, &logs->all);
        for (int at = 0; at < used; at++) {
            int32_t logs_q7[GMMC_BANDS];
            for (int band = 0; band < GMMC_BANDS; band++)
                logs_q7[band] = logs[band].each[at];
            if (!step_gate(tables, hearing, logs_q7))
                continue;
            while (hearing->waiting)
                next_speech_frame(frontend, frames + written++ * GMMC_PRINT_COLUMNS);
            if (has_voice_pair(hearing))
                memcpy(pairs[steps++], &hearing->voice.pair, sizeof *pairs);
            if (steps == STEPS_AT_ONCE) {
                voice_batch(tables, &hearing->voice, *pairs, steps);
                steps = 0;
            }
        }
    }
    voice_batch(tables, &hearing->voice, *pairs, steps);
    return written;
}
