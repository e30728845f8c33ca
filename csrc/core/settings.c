#include "settings.h"

static int all_within(const uint8_t *table, uint32_t count, int32_t lowest, int32_t highest)
{
    while (count--)
        if (load_i16_at(table, count) < lowest || load_i16_at(table, count) > highest)
            return 0;
    return 1;
}

GMMC_COLD int gmmc_valid_spectrum(const uint8_t *twiddles, const uint8_t *rises, const uint8_t *edges,
                                  uint32_t points, uint32_t filters)
{
    for (uint32_t at = 0; at < 3 * points / 2; at += 2) {
        int32_t cosine = load_i16_at(twiddles, at), sine = load_i16_at(twiddles, at + 1);
        if ((uint32_t)(cosine * cosine) + (uint32_t)(sine * sine) > (uint32_t)4097 * 4097)
            return 0;
    }
    return all_within(rises, points / 2, 0, 256) && all_within(edges, filters + 2, 1, (int32_t)points / 2);
}

GMMC_COLD int gmmc_valid_settings(const uint8_t *section, uint32_t size, uint16_t dimensions)
{
    if (size < FRONTEND_BYTES)
        return 0;
    uint32_t rate = load_u16(section + FRONTEND_RATE), filters = load_u8(section + FRONTEND_FILTERS);
    uint32_t cepstra = load_u8(section + FRONTEND_CEPSTRA);
    if ((rate != 8000 && rate != 16000) || !filters || filters % 2 || filters > GMMC_MAX_FILTERS ||
        !cepstra || cepstra > GMMC_MAX_CEPSTRA || load_u8(section + FRONTEND_DELTAS) > cepstra)
        return 0;
    const frontend_settings view = view_settings(section);
    if (view.size != size || view.dimensions != dimensions)
        return 0;
    return all_within(view.dct, round_up4(cepstra) * filters, -4096, 4096) &&
           all_within(view.combs, GMMC_PITCHES * PITCH_BINS, -1024, 1024) &&
           gmmc_valid_spectrum(view.twiddles, view.rises, view.edges, view.points, filters) &&
           all_within(view.tilts, filters, 0, 30) &&
           all_within(view.priors, 2 * cepstra, -GMMC_FRAME_MAX, GMMC_FRAME_MAX);
}
