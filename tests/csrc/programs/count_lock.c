/* count.c's figures for an enroller, with ENROLS, or else for a listener.
 * Parts: UBM, the sample rate, PCM of a quiet room, PCM of speech, a speaker file. */
#include "counting.h"

#define HIGHEST_RATE 48000

/* Everything that an application must hold. Its own samples may come one at a time. */
static struct {
    gmmc_image image;
#if ENROLS
    gmmc_enroller enroller;
#else
    gmmc_listener listener;
    gmmc_speaker speakers[SPEAKERS];
    gmmc_utterance utterance;
#endif
} app;

static int16_t chunk[HIGHEST_RATE / 100];

#if ENROLS
/* The file counts as stack. */
static __attribute__((noinline)) int finish(void)
{
    uint8_t file[512];
    size_t size;
    gmmc_speaker speaker;
    REQUIRE(gmmc_enroller_finish(&app.enroller, file, sizeof file, &size));
    REQUIRE(gmmc_lloyd_open(&speaker, &app.image.ubm, file, size, NULL));
    REQUIRE(gmmc_enroller_update(&app.enroller, &speaker, file, sizeof file, &size));
    return 0;
}

static __attribute__((noinline)) int run(uint32_t rate, part quiet, part speech, part file)
{
    size_t hop = rate / 100;
    (void)quiet;
    (void)file;
    MARK_STACK();
    REQUIRE(gmmc_enroller_start(&app.enroller, &app.image.ubm, rate));
    for (int take = 0; take < 2; take++) {
        for (size_t at = 0; at + 2 * hop <= speech.size; at += 2 * hop) {
            load_halves(chunk, speech.bytes + at, hop);
            gmmc_enroller_feed(&app.enroller, chunk, hop);
        }
        REQUIRE(gmmc_enroller_end_take(&app.enroller));
    }
    return finish();
}
#else
static __attribute__((noinline)) int run(uint32_t rate, part quiet, part speech, part file)
{
    const part sounds[4] = {quiet, quiet, speech, quiet};
    size_t hop = rate / 100;
    int utterances = 0;
    MARK_STACK();
    for (int at = 0; at < SPEAKERS; at++)
        REQUIRE(gmmc_lloyd_open(&app.speakers[at], &app.image.ubm, file.bytes, file.size, NULL));
    REQUIRE(gmmc_listener_start(&app.listener, &app.image.ubm, rate, app.speakers, SPEAKERS, 100));
    for (int sound = 0; sound < 4; sound++)
        for (size_t at = 0; at + 2 * hop <= sounds[sound].size; at += 2 * hop) {
            const int16_t *pcm = chunk;
            size_t count = hop;
            load_halves(chunk, sounds[sound].bytes + at, hop);
            start();
            utterances += gmmc_listener_next(&app.listener, &pcm, &count, &app.utterance);
            uint32_t spent = stop();
            /* The first quiet sets the floor. Each hop of the second counts, whether or not the listener
             * slept through it. */
            if (sound == 1)
                print("idle", spent);
        }
    REQUIRE(utterances ? app.utterance.status : GMMC_TOO_LITTLE_SPEECH);
    return 0;
}
#endif

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), rate = next_part(&job), quiet = next_part(&job);
    part speech = next_part(&job), file = next_part(&job);
    REQUIRE(gmmc_ubm_open(&app.image.ubm, background.bytes, background.size));
    start_counting();
    if (run(load_u32(rate.bytes), quiet, speech, file))
        return 1;
    print("stack", deepest_stack());
    print("state", sizeof app);
    return 0;
}
