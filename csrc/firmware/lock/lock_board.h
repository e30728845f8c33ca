/* What the lock asks of its board. emulated_board.c supplies it in QEMU. */
#ifndef LOCK_BOARD_H
#define LOCK_BOARD_H

#include "gmmc.h"

#define BOARD_RATE 16000

/* A real lock takes these from buttons or a link, and must let only its owner enrol or forget people. */
typedef enum { BOARD_OFF, BOARD_ENROL, BOARD_TAKE, BOARD_LISTEN, BOARD_UPDATE, BOARD_FORGET } board_request;

/* The flash that holds the image, and the owner's key. */
extern const gmmc_updater board_updater;

board_request board_next_request(void);
/* Gives up to `room` bytes of the request's name or update. */
size_t board_read(void *bytes, size_t room);
/* Gives up to `room` more samples, and 0 once the take or the listening is over. */
size_t board_microphone(int16_t *pcm, size_t room);

void board_show(const char *step, const char *name, gmmc_status status);
/* Opens the door, unless `name` is NULL. */
void board_door(const char *name, const gmmc_utterance *utterance);

#endif
