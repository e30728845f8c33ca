/* The inner loop of the bootstrap. */
#include "host.h"

/* A sum of this many products fits in 16 bits. */
#define TRIALS_AT_ONCE 256
#define DRAWS_AT_ONCE 1024

void gmmc_weigh_trials(const uint8_t *counts, size_t draws, const uint16_t *first, const uint16_t *second,
                       size_t trials, int64_t *totals)
{
    for (size_t start = 0; start < trials; start += TRIALS_AT_ONCE)
        for (size_t from = 0; from < draws; from += DRAWS_AT_ONCE) {
            size_t width = draws - from < DRAWS_AT_ONCE ? draws - from : DRAWS_AT_ONCE;
            uint16_t sums[DRAWS_AT_ONCE] = {0};
            for (size_t trial = start; trial < trials && trial < start + TRIALS_AT_ONCE; trial++) {
                const uint8_t *one = counts + first[trial] * draws + from;
                const uint8_t *other = counts + second[trial] * draws + from;
                for (size_t draw = 0; draw < width; draw++)
                    sums[draw] = (uint16_t)(sums[draw] + one[draw] * other[draw]);
            }
            for (size_t draw = 0; draw < width; draw++)
                totals[from + draw] += sums[draw];
        }
}
