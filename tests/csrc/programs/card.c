/* The speaker half alone, on an AVR. Parts: UBM, levels, each frame followed by its selection, speakers. */
#include "avr_job.h"

static gmmc_ubm ubm;
static gmmc_speaker speaker;
static int16_t frame[GMMC_MAX_DIMENSIONS];

static int run_job(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), levels = next_part(&job), sent = next_part(&job);
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    size_t stride = (size_t)round_up4(ubm.dimensions);
    for (part file; (file = next_part(&job)).size;) {
        gmmc_tally tally = {0, 0};
        gmmc_selection selection;
        gmmc_decision decision;
        REQUIRE(gmmc_lloyd_open(&speaker, &ubm, file.bytes, file.size, &levels));
        for (size_t at = 0; at < sent.size; at += 2 * stride + sizeof selection) {
            load_halves(frame, sent.bytes + at, stride);
            load_halves((int16_t *)selection.index, sent.bytes + at + 2 * stride, GMMC_TOP);
            REQUIRE(gmmc_tally_add(&tally, &speaker, frame, &selection));
        }
        REQUIRE(gmmc_decide(&speaker, &tally, 100, &decision));
        print_speaker(tally.total, decision.llr_q16, decision.score_q16);
        print("threshold", (uint32_t)decision.threshold_q16);
    }
    return 0;
}
