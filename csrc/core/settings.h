/* A view of the UBM's front-end section: its settings, then the tables that were derived from them. */
#ifndef GMMC_SETTINGS_H
#define GMMC_SETTINGS_H

#include "bytes.h"
#include "gmmc.h"
#include "layout.h"

#define FULL_WINDOW_MS 32
#define PITCH_FIRST_BIN 3
#define PITCH_BINS 40
#define PROSODY_FEATURES 3

/* Every table is int16. */
typedef struct {
    uint32_t points, filters, cepstra, dimensions, size;
    const uint8_t *twiddles;        /* [3 points / 4] cosine and minus sine, Q12 */
    const uint8_t *dct;             /* [cepstra][filters], Q12, with the pairs of four rows interleaved */
    const uint8_t *combs;           /* [GMMC_PITCHES][PITCH_BINS], Q10, likewise */
    const uint8_t *window;          /* [points], Q15 */
    const uint8_t *cepstral_window; /* the same table, unless the cepstra use a shorter window */
    const uint8_t *rises;           /* [points / 2], Q8: each bin's share for the filter that rises over it */
    const uint8_t *edges;           /* [filters + 2] bins */
    const uint8_t *tilts;  /* [filters] right shifts that undo the pre-emphasis, for the frame's energy */
    const uint8_t *priors; /* [2][cepstra], Q8: where the running means and deviations start */
    const uint8_t *ranges; /* [2][dimensions], Q8: centres, then gains into the UBM's feature units */
} frontend_settings;

GMMC_INLINE uint32_t settings_points(const uint8_t *section)
{
    return load_u16(section + FRONTEND_RATE) == 8000 ? 256 : 512;
}

GMMC_INLINE frontend_settings view_settings(const uint8_t *section)
{
    frontend_settings view;
    view.points = settings_points(section);
    view.filters = load_u8(section + FRONTEND_FILTERS);
    view.cepstra = load_u8(section + FRONTEND_CEPSTRA);
    view.dimensions = view.cepstra + load_u8(section + FRONTEND_DELTAS) +
                      (load_u8(section + FRONTEND_PROSODY) ? PROSODY_FEATURES : 0u);
    view.twiddles = section + FRONTEND_BYTES;
    view.dct = view.twiddles + 3 * view.points;
    view.combs = view.dct + 2 * round_up4(view.cepstra) * view.filters;
    view.window = view.combs + 2 * GMMC_PITCHES * PITCH_BINS;
    view.cepstral_window =
        view.window + (load_u8(section + FRONTEND_WINDOW_MS) < FULL_WINDOW_MS ? 2 * view.points : 0);
    view.rises = view.cepstral_window + 2 * view.points;
    view.edges = view.rises + view.points;
    view.tilts = view.edges + 2 * (view.filters + 2);
    view.priors = view.tilts + 2 * view.filters;
    view.ranges = view.priors + 4 * view.cepstra;
    view.size = (uint32_t)(view.ranges - section) + 4 * view.dimensions;
    return view;
}

/* The tables that both front ends have. */
int gmmc_valid_spectrum(const uint8_t *twiddles, const uint8_t *rises, const uint8_t *edges, uint32_t points,
                        uint32_t filters);
int gmmc_valid_settings(const uint8_t *section, uint32_t size, uint16_t dimensions);

#endif
