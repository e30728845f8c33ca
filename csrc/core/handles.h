/* Ties an open speaker to its file, so that it fails closed once a change to an image has moved the file. */
#ifndef GMMC_HANDLES_H
#define GMMC_HANDLES_H

#include "file.h"

GMMC_INLINE int in_slot(const gmmc_slots *slots, const uint8_t *slot, const uint8_t *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)slot < slots->slot_size;
}

/* Bytes in the spare slot are not to be read: they may hold a revoked speaker, and erased flash may fault. */
GMMC_INLINE int is_retired(const gmmc_slots *slots, const uint8_t *bytes)
{
    return in_slot(slots, slots->spare, bytes) && slots->spare != slots->current;
}

GMMC_INLINE uint32_t stored_checksum(const gmmc_speaker *speaker)
{
    return load_u32(speaker->bytes + speaker->size - CHECKSUM_BYTES);
}

/* The first step of opening a speaker. */
GMMC_INLINE gmmc_status start_opening(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes,
                                      size_t size)
{
    speaker->ubm = NULL;
    speaker->is_print = 0;
    return is_retired(&ubm->slots, bytes) ? GMMC_STALE : check_speaker_file(bytes, size);
}

/* The last step, once the speaker views its UBM and its file. Returns `status`. */
GMMC_INLINE gmmc_status finish_opening(gmmc_speaker *speaker, gmmc_status status)
{
    const gmmc_slots *slots = &speaker->ubm->slots;
    speaker->slot = in_slot(slots, slots->current, speaker->bytes) ? slots->current : NULL;
    speaker->counter = slots->counter;
    speaker->checksum = stored_checksum(speaker);
    if (status != GMMC_OK)
        speaker->ubm = NULL;
    return status;
}

/* Whether the speaker is open, and its image has not changed since. Reads no flash, and is quick. */
GMMC_INLINE int is_in_place(const gmmc_speaker *speaker)
{
    const gmmc_ubm *ubm = speaker->ubm;
    return ubm && (!speaker->slot ||
                   (speaker->slot == ubm->slots.current && speaker->counter == ubm->slots.counter));
}

/* Also notices a file that was replaced without the image's knowledge, as by a debug probe. */
static inline int is_current(const gmmc_speaker *speaker)
{
    return is_in_place(speaker) && stored_checksum(speaker) == speaker->checksum;
}

#endif
