#include "statistics.h"

GMMC_COLD void gmmc_statistics_start(gmmc_statistics *statistics, const gmmc_ubm *ubm)
{
    for (size_t at = 0; at < sizeof *statistics; at++)
        ((uint8_t *)statistics)[at] = 0;
    statistics->relevance_q8 = (uint32_t)load_u16(ubm->compensation + COMPENSATION_RELEVANCE) << 8;
}

void gmmc_statistics_add(gmmc_statistics *statistics, const gmmc_ubm *ubm, const int16_t *frame,
                         const gmmc_selection *selection)
{
    add_to_statistics(statistics, ubm, frame, selection);
}
