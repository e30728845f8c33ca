/* The gate: a small network that says which frames are speech. It judges them 80 ms late. */
#ifndef GMMC_GATE_H
#define GMMC_GATE_H

#include "network.h"

#define GATE_DILATIONS 0x421
/* Sureness grows with odds above the first of these, and no faster than at the second. */
#define DOUBTFUL_ODDS_Q7 (2 * 128)
#define CERTAIN_ODDS_Q7 (6 * 128)
#define MOST_SURENESS_Q7 ((int32_t)1 << 24)

/* The newest frame has age 0. */
GMMC_INLINE int16_t *recent_frame(gmmc_gate *gate, uint32_t age)
{
    uint32_t place = gate->newest >= age ? gate->newest - age : gate->newest + GMMC_GATE_FRAMES - age;
    return gate->recent.bands_q7[place];
}

/* Bands count from the mean of the window before, so no gain changes them, and no bang is remembered. */
LANE_INLINE void add_frame(gmmc_gate *gate, const uint8_t *typical_q7, const int32_t *logs_q7)
{
    uint32_t sum = 0;
    UNROLL(8)
    for (int band = 0; band < GMMC_BANDS; band++)
        sum += (uint32_t)logs_q7[band];
    int32_t level_q7 = (int32_t)(sum / GMMC_BANDS);
    int32_t earlier_q7 = gate->heard ? gate->level_q7 : level_q7;
    gate->level_q7 = level_q7;
    gate->newest = gate->heard && gate->newest < GMMC_GATE_FRAMES - 1 ? (uint8_t)(gate->newest + 1) : 0;
    if (gate->heard < GMMC_GATE_FRAMES)
        gate->heard++;
    int16_t *restrict frame = recent_frame(gate, 0);
    UNROLL(4)
    for (uint32_t band = 0; band < GMMC_BANDS; band++)
        frame[band] =
            (int16_t)narrowed(narrowed(logs_q7[band] - earlier_q7, 12) - load_i16_at(typical_q7, band), 13);
}

/* The trunk steps after every second window, on the frames of ages 1 and 0. */
GMMC_INLINE int is_due_a_step(const gmmc_gate *gate)
{
    return gate->newest % 2;
}

/* Takes the trunk's newest values, and returns whether the frames of ages 9 and 8 are speech. */
LANE_INLINE int gate_passes(gmmc_gate *gate, const gmmc_ubm *ubm, const int16_t *values)
{
    int16_t odds_q7;
    apply_layer(ubm->gate + GATE_VERDICT, 1, GATE_WIDTH, values, &odds_q7);
    if (gate->heard < GMMC_GATE_FRAMES)
        return 0;
    int32_t gain_q7 = (odds_q7 < CERTAIN_ODDS_Q7 ? odds_q7 : CERTAIN_ODDS_Q7) - DOUBTFUL_ODDS_Q7;
    gate->run_q7 = within(gate->run_q7 + gain_q7, 0, MOST_SURENESS_Q7);
    if (gate->run_q7 > gate->sureness_q7)
        gate->sureness_q7 = gate->run_q7;
    return odds_q7 > 0;
}

#endif
