#include "speaker.h"
#include "handles.h"

GMMC_COLD gmmc_status gmmc_speaker_open(gmmc_speaker *speaker, const gmmc_ubm *ubm, const uint8_t *bytes,
                                        size_t size, const gmmc_levels *levels, void *workspace,
                                        size_t workspace_size)
{
    if (!is_retired(&ubm->slots, bytes) && size > SPEAKER_CODEC &&
        load_u8(bytes + SPEAKER_CODEC) == CODEC_COMPACT)
        return gmmc_compact_open(speaker, ubm, bytes, size, workspace, workspace_size);
    return gmmc_lloyd_open(speaker, ubm, bytes, size, levels);
}

GMMC_COLD gmmc_status gmmc_entry_open(gmmc_speaker *speaker, const gmmc_image *image, const gmmc_entry *entry,
                                      void *workspace, size_t workspace_size)
{
    const gmmc_slots *slots = &image->ubm.slots;
    /* After two changes the entry points into the current slot again, maybe at somebody else. */
    if (entry->counter != slots->counter || !in_slot(slots, slots->current, entry->bytes)) {
        speaker->ubm = NULL;
        return GMMC_STALE;
    }
    return gmmc_speaker_open(speaker, &image->ubm, entry->bytes, entry->size, &image->levels, workspace,
                             workspace_size);
}
