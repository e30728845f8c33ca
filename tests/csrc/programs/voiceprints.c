/* The core's verifier on a version 2 UBM. Parts: UBM, levels, PCM, speakers. */
#include "voiceprint.h"

#define LONGEST_CHUNK 211

static gmmc_ubm ubm;
static gmmc_speaker speakers[MAX_SPEAKERS];
static gmmc_tally tallies[MAX_SPEAKERS];
static gmmc_verifier verifier;
static gmmc_voiceprint heard;

int main(void)
{
    const uint8_t *job = FIRST_PART;
    part background = next_part(&job), levels = next_part(&job), pcm = next_part(&job);
    uint16_t count = 0;
    REQUIRE(gmmc_ubm_open(&ubm, background.bytes, background.size));
    for (part file; (file = next_part(&job)).size; count++)
        REQUIRE(gmmc_lloyd_open(&speakers[count], &ubm, file.bytes, file.size, &levels));
    REQUIRE(gmmc_verifier_start(&verifier, &ubm, speakers, tallies, count));

    /* Chunks of every length, at both alignments. */
    for (size_t done = 0, size = 1; done < pcm.size / 2; done += size, size = size * 2 % LONGEST_CHUNK) {
        __attribute__((aligned(4))) int16_t buffer[LONGEST_CHUNK + 1];
        size_t left = size < pcm.size / 2 - done ? size : pcm.size / 2 - done;
        load_halves(buffer + size / 2 % 2, pcm.bytes + 2 * done, left);
        gmmc_verifier_feed(&verifier, buffer + size / 2 % 2, left);
    }

    gmmc_decision decision;
    print("status", gmmc_verifier_decide(&verifier, 100, &decision));
    print("best", (uint32_t)decision.score_q16);
    gmmc_voiceprint_make(&heard, &ubm, &verifier.heard.learnt, &verifier.frontend.state.learnt.voice.pool);
    print_voiceprint(&heard, &ubm);
    for (uint16_t at = 0; at < count; at++) {
        if (speakers[at].is_print)
            gmmc_print_decide(&speakers[at], &heard, 100, &decision);
        else
            gmmc_decide(&speakers[at], &tallies[at], 100, &decision);
        print("llr", (uint32_t)decision.llr_q16);
        print("score", (uint32_t)decision.score_q16);
    }
    return 0;
}
