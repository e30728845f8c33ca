/* Checks a recording against one speaker of an image. Exits with 0 to accept, 1 to reject, 2 on an error.
 * On a device the image is in flash, and the samples come from a microphone. */
#include <stdio.h>

#include "gmmc.h"

static uint32_t flash[(1 << 20) / 4];
static uint32_t workspace[GMMC_WORKSPACE_BYTES(256, 36, 4096) / 4];

int main(int argc, char **argv)
{
    FILE *models = argc == 4 ? fopen(argv[1], "rb") : NULL, *audio = models ? fopen(argv[3], "rb") : NULL;
    if (!audio) {
        fputs("usage: verify IMAGE.bin NAME AUDIO.raw (mono, 16 bits, at the UBM's rate)\n", stderr);
        return 2;
    }
    gmmc_image image;
    gmmc_entry entry;
    gmmc_speaker speaker;
    gmmc_verifier verifier;
    gmmc_tally tally;
    gmmc_decision decision;
    int16_t pcm[80];

    size_t size = fread(flash, 1, sizeof flash, models);
    gmmc_status status = gmmc_image_open(&image, (const uint8_t *)flash, size, NULL);
    if (!status)
        status = gmmc_image_find(&image, argv[2], &entry);
    if (!status)
        status = gmmc_entry_open(&speaker, &image, &entry, workspace, sizeof workspace);
    if (!status)
        status = gmmc_verifier_start(&verifier, &image.ubm, &speaker, &tally, 1);
    for (size_t count; !status && (count = fread(pcm, sizeof *pcm, 80, audio)) > 0;)
        gmmc_verifier_feed(&verifier, pcm, count);
    if (!status)
        status = gmmc_verifier_decide(&verifier, 100, &decision);
    if (status) {
        fprintf(stderr, "no decision: gmmc_status %d\n", status);
        return 2;
    }
    printf("%s, score %.5f\n", decision.accepted ? "accept" : "reject", decision.score_q16 / 65536.0);
    return !decision.accepted;
}
