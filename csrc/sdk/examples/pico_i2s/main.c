/* After each press of the button, checks four seconds of sound against the speaker "alice". */
#include <stdio.h>

#include "board.h"
#include "gmmc.h"
#include "models.h" /* pycodec image alice.spk -o models.h --read-only */

#define SECONDS 4
#define CHUNK 80
#define ONE_FALSE_ACCEPT_IN 100

static gmmc_image image;
static gmmc_speaker speaker;
static gmmc_verifier verifier;
static uint32_t workspace[GMMC_WORKSPACE_BYTES(256, GMMC_MAX_DIMENSIONS, 4096) / 4];

static gmmc_status open_speaker(const char *name)
{
    gmmc_entry entry;
    gmmc_status status = gmmc_image_open(&image, gmmc_models, sizeof gmmc_models, NULL);
    if (status == GMMC_OK)
        status = gmmc_image_find(&image, name, &entry);
    if (status == GMMC_OK)
        status = gmmc_entry_open(&speaker, &image, &entry, workspace, sizeof workspace);
    return status;
}

static gmmc_status check_voice(gmmc_decision *decision)
{
    gmmc_tally tally;
    int16_t pcm[CHUNK];
    gmmc_status status = gmmc_verifier_start(&verifier, &image.ubm, &speaker, &tally, 1);
    if (status != GMMC_OK)
        return status;
    for (uint32_t heard = 0; heard < SECONDS * gmmc_sample_rate(&image.ubm); heard += CHUNK) {
        board_read(pcm, CHUNK);
        gmmc_verifier_feed(&verifier, pcm, CHUNK);
    }
    return gmmc_verifier_decide(&verifier, ONE_FALSE_ACCEPT_IN, decision);
}

int main(void)
{
    gmmc_status opened = open_speaker("alice");
    board_start(opened == GMMC_OK ? gmmc_sample_rate(&image.ubm) : 8000);
    while (board_wait_for_button()) {
        gmmc_decision decision;
        gmmc_status status = opened == GMMC_OK ? check_voice(&decision) : opened;
        if (status == GMMC_OK)
            puts(decision.accepted ? "accept" : "reject");
        else
            printf("no decision: gmmc_status %d\n", status);
    }
    return 0;
}
