/* The front end, with a window in each lane. Part of kernel_body.h. */
#include "cepstra.h"
#include "framing.h"
#include "spectrum.h"

/* Windows side by side, as power_spectrum takes them. */
typedef struct {
    int16_t samples[GMMC_MAX_WINDOW / 2][GMMC_LANES][2] __attribute__((aligned(CACHE_LINE)));
    lane_values shifts;
} lane_windows;

/* Returns the number of lanes filled. The others keep what they held, so start `windows` with silence and
 * shifts of 1. */
LANE_INLINE int take_windows(gmmc_framing *framing, uint32_t points, const int16_t **pcm, size_t *count,
                             lane_windows *windows)
{
    int used = 0;
    for (; used < GMMC_LANES; used++) {
        int32_t shift = gmmc_framing_take(framing, points, pcm, count);
        if (!shift)
            break;
        windows->shifts.each[used] = shift;
        for (uint32_t at = 0; at < points / 2; at++)
            memcpy(windows->samples[at][used], framing->samples.values + 2 * at, 4);
    }
    return used;
}

LANE_FUNCTION size_t cepstra_batch(gmmc_frontend *frontend, const int16_t *pcm, size_t count, int16_t *frames)
{
    const frontend_settings settings = view_settings(frontend->ubm->frontend);
    lane_windows windows = {.shifts = {splat(1)}};
    analysis work;
    const lane_values *spectra = (const lane_values *)work.out.spectrum;
    size_t written = 0;
    while (count) {
        int used = take_windows(&frontend->framing, settings.points, &pcm, &count, &windows);
        if (used)
            analyse_window(frontend->ubm->frontend, (const int16_t *)windows.samples, windows.shifts.all,
                           &work);
        for (int at = 0; at < used; at++) {
            int32_t spectrum[SPECTRUM_VALUES];
            for (int value = 0; value < SPECTRUM_VALUES; value++)
                spectrum[value] = spectra[value].each[at];
            written += (size_t)gmmc_cepstra_finish(frontend, spectrum,
                                                   frames + written * round_up4(settings.dimensions));
        }
    }
    return written;
}
