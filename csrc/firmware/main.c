/* A voice check: listens to each attempt, and says whether it is the image's first speaker. */
#include "board.h"
#include "gmmc.h"

#define FALSE_ACCEPTS_ONE_IN 100
#define CHUNK 80

/* From the linker script. */
extern const uint8_t models_start[], models_end[];

static gmmc_image image;
static gmmc_entry entry;
static gmmc_speaker speaker;
static gmmc_verifier verifier;
static gmmc_tally tally;
/* Only a compact speaker needs this; a voiceprint is read in place. It suits either bundled UBM. */
static uint32_t workspace[GMMC_WORKSPACE_BYTES(256, 32, 512) / 4];

static void print_number(const char *label, int32_t value)
{
    char text[12], *first = text + sizeof text;
    uint32_t magnitude = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
    *--first = 0;
    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (value < 0)
        *--first = '-';
    board_print(label);
    board_print(first);
}

static gmmc_status open_speaker(void)
{
    gmmc_status status = gmmc_image_open(&image, models_start, (size_t)(models_end - models_start), NULL);
    if (status == GMMC_OK)
        status = gmmc_image_next(&image, &entry);
    if (status == GMMC_OK)
        status = gmmc_entry_open(&speaker, &image, &entry, workspace, sizeof workspace);
    return status;
}

static gmmc_status listen(gmmc_decision *decision)
{
    int16_t pcm[CHUNK];
    gmmc_status status = gmmc_verifier_start(&verifier, &image.ubm, &speaker, &tally, 1);
    if (status != GMMC_OK)
        return status;
    for (size_t count; (count = board_samples(pcm, CHUNK)) > 0;)
        gmmc_verifier_feed(&verifier, pcm, count);
    return gmmc_verifier_decide(&verifier, FALSE_ACCEPTS_ONE_IN, decision);
}

int main(void)
{
    gmmc_status status = open_speaker();
    if (status != GMMC_OK) {
        print_number("no speaker in flash: gmmc_status ", status);
        board_print("\n");
        return 2;
    }
    while (board_next_attempt()) {
        gmmc_decision decision;
        if ((status = listen(&decision)) == GMMC_OK) {
            board_print(decision.accepted ? "accept: " : "reject: not ");
            board_print(entry.name);
            print_number(", score_q16 ", decision.score_q16);
            print_number(", threshold_q16 ", decision.threshold_q16);
        } else {
            print_number("no decision: gmmc_status ", status);
        }
        board_print("\n");
    }
    return 0;
}
