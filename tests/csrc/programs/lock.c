/* Enrols from takes, listens to a stream for that speaker, and scores a card's attempt against it.
 * Parts: UBM, the sample rate, the stream, the attempt, then the takes. */
#include "internal.h"
#include "job.h"

#define CHUNK 50

static gmmc_ubm ubm;
static gmmc_enroller enroller;
static gmmc_listener listener;
static int16_t chunk[CHUNK];

/* Moves the part's next samples to `chunk`, and returns how many. */
static size_t next_chunk(part *pcm)
{
    size_t count = pcm->size / 2 < CHUNK ? pcm->size / 2 : CHUNK;
    load_halves(chunk, pcm->bytes, count);
    pcm->bytes += 2 * count;
    pcm->size -= 2 * count;
    return count;
}

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job);
    uint32_t rate = load_u32(next_part(&job).bytes);
    part stream = next_part(&job), message = next_part(&job);
    uint8_t file[512];
    size_t size;
    gmmc_speaker speaker, attempt;
    gmmc_utterance heard;
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    REQUIRE(gmmc_enroller_start(&enroller, &ubm, rate));
    for (part take; (take = next_part(&job)).size;) {
        while (take.size)
            gmmc_enroller_feed(&enroller, chunk, next_chunk(&take));
        print("take", gmmc_enroller_end_take(&enroller));
    }
    REQUIRE(gmmc_enroller_finish(&enroller, file, sizeof file, &size));
    REQUIRE(gmmc_lloyd_open(&speaker, &ubm, file, size, NULL));
    print("file", speaker.checksum);

    REQUIRE(gmmc_listener_start(&listener, &ubm, rate, &speaker, 1, 100));
    for (size_t count; (count = next_chunk(&stream)) > 0;)
        for (const int16_t *rest = chunk; gmmc_listener_next(&listener, &rest, &count, &heard);) {
            print("start", heard.start);
            print("end", heard.end);
            print("score", (uint32_t)heard.decision.score_q16);
        }

    REQUIRE(gmmc_lloyd_open(&attempt, &ubm, message.bytes, message.size, NULL));
    print("card", (uint32_t)gmmc_card_score_q16(&speaker, &attempt));

    uint8_t updated[512];
    REQUIRE(gmmc_enroller_update(&enroller, &speaker, updated, sizeof updated, &size));
    print("updated", load_u32(updated + size - CHECKSUM_BYTES));
    return 0;
}
