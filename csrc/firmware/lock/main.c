/* A voice lock. It enrols people by passphrase, listens for them, and takes signed updates. */
#include "gmmc.h"
#include "lock_board.h"

#define FALSE_ACCEPTS_ONE_IN 1000
#define MOST_MEMBERS 8
#define MOST_FAILURES 5
#define PAUSE_SECONDS 30
#define TAKES 3
#define CHUNK 160

static gmmc_image image;
static gmmc_speaker members[MOST_MEMBERS];
static const char *names[MOST_MEMBERS];
/* The lock does one of these at a time. */
static union {
    gmmc_enroller enroller;
    gmmc_listener listener;
    uint32_t update[256];
} work;

/* Every change moves the speakers, so they are opened afresh. */
static gmmc_status open_members(uint16_t *count)
{
    gmmc_entry entry = {0};
    gmmc_status status = GMMC_OK;
    for (*count = 0; status == GMMC_OK && gmmc_image_next(&image, &entry) == GMMC_OK; ++*count) {
        if (*count == MOST_MEMBERS)
            return GMMC_NO_ROOM;
        names[*count] = entry.name;
        status = gmmc_entry_open(&members[*count], &image, &entry, NULL, 0);
    }
    return status;
}

static gmmc_status enrol(const char *name)
{
    int16_t pcm[CHUNK];
    uint8_t file[512];
    size_t size;
    gmmc_speaker speaker;
    uint16_t known;
    open_members(&known);
    if (known == MOST_MEMBERS)
        return GMMC_NO_ROOM;
    gmmc_status status = gmmc_enroller_start(&work.enroller, &image.ubm, BOARD_RATE);
    while (status == GMMC_OK && work.enroller.takes < TAKES) {
        if (board_next_request() != BOARD_TAKE)
            return GMMC_TOO_LITTLE_SPEECH;
        for (size_t count; (count = board_microphone(pcm, CHUNK)) > 0;)
            gmmc_enroller_feed(&work.enroller, pcm, count);
        board_show("take", name, gmmc_enroller_end_take(&work.enroller));
    }
    if (status == GMMC_OK)
        status = gmmc_enroller_finish(&work.enroller, file, sizeof file, &size);
    if (status == GMMC_OK)
        status = gmmc_speaker_open(&speaker, &image.ubm, file, size, NULL, NULL, 0);
    return status == GMMC_OK ? gmmc_image_put(&image, name, &speaker) : status;
}

static gmmc_status listen(void)
{
    int16_t pcm[CHUNK];
    uint16_t known;
    gmmc_utterance heard;
    gmmc_status status = open_members(&known);
    if (status == GMMC_OK)
        status =
            gmmc_listener_start(&work.listener, &image.ubm, BOARD_RATE, members, known, FALSE_ACCEPTS_ONE_IN);
    if (status != GMMC_OK)
        return status;
    gmmc_listener_limit(&work.listener, MOST_FAILURES, PAUSE_SECONDS, 0);
    for (size_t count; (count = board_microphone(pcm, CHUNK)) > 0;)
        for (const int16_t *rest = pcm; gmmc_listener_next(&work.listener, &rest, &count, &heard);)
            board_door(heard.decision.accepted ? names[heard.decision.speaker] : NULL, &heard);
    return GMMC_OK;
}

static gmmc_status update(void)
{
    size_t size = board_read(work.update, sizeof work.update);
    return gmmc_update_apply(&image, &board_updater, (const uint8_t *)work.update, size, NULL, 0);
}

int main(void)
{
    gmmc_status status =
        gmmc_image_open(&image, board_updater.bytes, board_updater.size, board_updater.flash);
    board_show("start", "", status);
    for (board_request request; status == GMMC_OK && (request = board_next_request()) != BOARD_OFF;) {
        char name[32] = "";
        if (request == BOARD_ENROL || request == BOARD_FORGET)
            board_read(name, sizeof name - 1);
        if (request == BOARD_ENROL)
            board_show("enrol", name, enrol(name));
        else if (request == BOARD_FORGET)
            board_show("forget", name, gmmc_image_erase(&image, name));
        else if (request == BOARD_LISTEN)
            board_show("listen", "", listen());
        else if (request == BOARD_UPDATE)
            board_show("update", "", update());
    }
    return status != GMMC_OK;
}
