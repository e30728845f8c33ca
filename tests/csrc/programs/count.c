/* Counts a Cortex-M's instructions for each 10 ms of samples, and finds the stack's high-water mark.
 * Parts: UBM, PCM, a speaker file, which is opened SPEAKERS times. WORKSPACE is the bytes that each needs. */
#include "counting.h"

#define HOP 80

/* Everything that an application must hold. Its own samples may come one at a time. */
static struct {
    gmmc_image image;
    gmmc_speaker speakers[SPEAKERS];
    gmmc_verifier verifier;
    gmmc_tally tallies[SPEAKERS];
    uint32_t workspace[WORKSPACE / 4 + 1];
} app;

static int16_t chunk[HOP];

static uint32_t feed(const uint8_t *samples)
{
    load_halves(chunk, samples, HOP);
    start();
    gmmc_verifier_feed(&app.verifier, chunk, HOP);
    return stop();
}

static __attribute__((noinline)) int count_verifier(part background, part pcm, part file)
{
    MARK_STACK();
    REQUIRE(gmmc_ubm_open(&app.image.ubm, background.bytes, background.size));
    for (int at = 0; at < SPEAKERS; at++) {
        start();
        REQUIRE(gmmc_speaker_open(&app.speakers[at], &app.image.ubm, file.bytes, file.size, NULL,
                                  app.workspace, WORKSPACE));
        print("open", stop());
    }
    REQUIRE(gmmc_verifier_start(&app.verifier, &app.image.ubm, app.speakers, app.tallies, SPEAKERS));
    /* The networks step every 20 ms, so hops are counted in pairs. Pairs that are half speech are left out.
     */
    size_t at = 0;
    for (; at + 4 * HOP <= pcm.size; at += 4 * HOP) {
        uint32_t before = app.verifier.frontend.speech;
        uint32_t spent = feed(pcm.bytes + at) + feed(pcm.bytes + at + 2 * HOP);
        uint32_t frames = app.verifier.frontend.speech - before;
        if (frames != 1)
            print(frames ? "speech" : "pause", spent / 2);
    }
    if (at + 2 * HOP <= pcm.size)
        feed(pcm.bytes + at);
    gmmc_decision decision;
    REQUIRE(gmmc_verifier_decide(&app.verifier, 100, &decision));
    print("score", (uint32_t)decision.score_q16);
    return 0;
}

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), pcm = next_part(&job), file = next_part(&job);
    start_counting();
    if (count_verifier(background, pcm, file))
        return 1;
    print("stack", deepest_stack());
    print("state", sizeof app);
    return 0;
}
