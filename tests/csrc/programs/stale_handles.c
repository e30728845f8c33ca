/* Uses an entry, a speaker and a verifier from before a change to their image.
 * The job is a scenario's name, an image of "ann" and then "bob", ann's speaker file and her speech. */
#include "job.h"
#include <sanitizer/asan_interface.h>
#include <string.h>

#define SECTOR 1024

static uint8_t memory[256 * SECTOR] __attribute__((aligned(SECTOR)));
static uint32_t workspace[2048], other_workspace[2048];
static int16_t pcm[1 << 18];
static size_t samples;
static int erases_left = -1;

static gmmc_image image;
static gmmc_entry entry;
static gmmc_speaker speaker, received;
static gmmc_verifier verifier;
static gmmc_tally tally;

static int program(void *context, uint32_t offset, const uint8_t *block)
{
    (void)context;
    memcpy(memory + offset, block, GMMC_FLASH_BLOCK);
    return 0;
}

static int erase(void *context, uint32_t offset)
{
    (void)context;
    if (erases_left-- == 0)
        return 1;
    memset(memory + offset, 0xff, SECTOR);
    return 0;
}

static const gmmc_flash flash = {.program = program, .erase = erase, .sector_bytes = SECTOR};

static void print_decision(const char *name, gmmc_status status, const gmmc_decision *decision)
{
    print(name, status);
    print(name, decision->accepted);
}

static void decide(const char *name, const gmmc_verifier *which)
{
    gmmc_decision decision = {.accepted = 1};
    print_decision(name, gmmc_verifier_decide(which, 100, &decision), &decision);
}

/* A whole attempt, by a caller that checks no status until the end. */
static void attempt(const char *name, const gmmc_speaker *claimed)
{
    static gmmc_verifier fresh;
    gmmc_tally evidence;
    print(name, gmmc_verifier_start(&fresh, &image.ubm, claimed, &evidence, 1));
    gmmc_verifier_feed(&fresh, pcm, samples);
    decide(name, &fresh);
}

static gmmc_status change(const char *scenario)
{
    if (!strcmp(scenario, "put"))
        return gmmc_image_put(&image, "cat", &received);
    if (!strcmp(scenario, "other"))
        return gmmc_image_erase(&image, "bob");
    if (!strcmp(scenario, "unerased"))
        erases_left = (int)(image.slot_size / SECTOR);
    if (!strcmp(scenario, "unseen")) {
        gmmc_image second;
        gmmc_image_open(&second, memory, sizeof memory, &flash);
        return gmmc_image_erase(&second, "ann");
    }
    gmmc_status status = gmmc_image_erase(&image, "ann");
    /* This brings bob to where ann was. */
    if (!strcmp(scenario, "twice"))
        return gmmc_image_put(&image, "cat", &received);
    if (!strcmp(scenario, "reopened"))
        return gmmc_image_open(&image, memory, sizeof memory, &flash);
    return status;
}

static void use_old_handles(void)
{
    static const int16_t frame[GMMC_MAX_DIMENSIONS] __attribute__((aligned(4)));
    const gmmc_selection selection = {{0, 1, 2, 3, 4}};
    gmmc_entry next = entry;
    gmmc_speaker again = received;
    gmmc_verifier_feed(&verifier, pcm, samples);
    print("tally", gmmc_tally_add(&tally, &speaker, frame, &selection));
    print("next", gmmc_image_next(&image, &next));
    print("entry", gmmc_entry_open(&again, &image, &entry, other_workspace, sizeof other_workspace));
    attempt("unopened", &again);
}

int main(void)
{
    const uint8_t *job = FIRST_PART;
    const char *scenario = (const char *)next_part(&job).bytes;
    part flashed = next_part(&job), file = next_part(&job), speech = next_part(&job);
    static uint32_t received_workspace[2048];
    memcpy(memory, flashed.bytes, flashed.size);
    samples = speech.size / 2;
    load_halves(pcm, speech.bytes, samples);
    REQUIRE(gmmc_image_open(&image, memory, sizeof memory, &flash));
    REQUIRE(gmmc_speaker_open(&received, &image.ubm, file.bytes, file.size, &image.levels, received_workspace,
                              sizeof received_workspace));
    REQUIRE(gmmc_image_find(&image, "ann", &entry));
    REQUIRE(gmmc_speaker_open(&speaker, &image.ubm, entry.bytes, entry.size, &image.levels, workspace,
                              sizeof workspace));
    REQUIRE(gmmc_verifier_start(&verifier, &image.ubm, &speaker, &tally, 1));
    gmmc_verifier_feed(&verifier, pcm, samples);
    decide("before", &verifier);

    print("change", change(scenario));
    ASAN_POISON_MEMORY_REGION(memory + image.spare, image.slot_size);
    decide("verifier", &verifier);
    gmmc_decision decision = {.accepted = 1};
    print_decision("decide", gmmc_decide(&speaker, &tally, 100, &decision), &decision);
    attempt("speaker", &speaker);
    print("put", gmmc_image_put(&image, "ann", &speaker));
    attempt("received", &received);
    if (!strcmp(scenario, "unseen"))
        return 0;
    use_old_handles();
    gmmc_speaker again;
    print("bytes", gmmc_speaker_open(&again, &image.ubm, entry.bytes, entry.size, &image.levels,
                                     other_workspace, sizeof other_workspace));

    /* Whoever is first now takes the old speaker's place, under the verifier that heard ann. */
    gmmc_entry first = {0};
    REQUIRE(gmmc_image_next(&image, &first));
    REQUIRE(gmmc_entry_open(&speaker, &image, &first, workspace, sizeof workspace));
    decide("replaced", &verifier);
    attempt("first", &speaker);
    return 0;
}
