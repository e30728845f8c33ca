/* Chooses a kernel, and runs selection and statistics over batches of frames. */
#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"
#include "gaussian.h"
#include "internal.h"
#include "kernel.h"

const gmmc_kernel *gmmc_kernel_at(size_t position)
{
    const gmmc_kernel *usable[3];
    size_t count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        usable[count++] = &gmmc_avx512_kernel;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &gmmc_avx2_kernel;
#endif
#ifdef __AARCH64EL__
    usable[count++] = &gmmc_neon_kernel;
#endif
    usable[count++] = &gmmc_scalar_kernel;
    return position < count ? usable[position] : NULL;
}

const char *gmmc_kernel_name(const gmmc_kernel *kernel)
{
    return kernel->name;
}

int gmmc_quantise_frames(const gmmc_kernel *kernel, const float *features, size_t count, uint16_t dimensions,
                         const float *centres, const float *gains, int16_t *frames)
{
    return kernel->quantise(features, count, dimensions, centres, gains, frames);
}

size_t gmmc_frontend_batch(const gmmc_tables *tables, gmmc_frontend *frontend, const int16_t *pcm,
                           size_t count, int16_t *frames)
{
    if (frontend->ubm->bands)
        return tables->kernel->hearing(tables, frontend, pcm, count, frames);
    return tables->kernel->cepstra(frontend, pcm, count, frames);
}

void gmmc_voice_batch(const gmmc_tables *tables, gmmc_voice *voice, const int16_t *bands_q7, size_t steps)
{
    tables->kernel->voice(tables, voice, bands_q7, steps);
}

void gmmc_vector_batch(const gmmc_tables *tables, const gmmc_pool *pool, int8_t *vector)
{
    tables->kernel->vector(tables->ubm->voice, pool, vector);
}

void gmmc_statistics_batch(const gmmc_tables *tables, gmmc_statistics *statistics, const int16_t *frames,
                           const gmmc_selection *selections, size_t count)
{
    for (size_t frame = 1; frame < count; frame += 2)
        tables->kernel->add_frame(statistics, tables->ubm, frames + frame * GMMC_PRINT_COLUMNS,
                                  &selections[frame]);
}

void gmmc_voiceprint_batch(const gmmc_tables *tables, gmmc_compensator *compensator,
                           const gmmc_statistics *statistics, const gmmc_pool *pool, gmmc_voiceprint *print)
{
    uint32_t of_shifts = tables->kernel->compensate(tables, compensator, statistics, print->shifts_q6);
    print->frames = statistics->frames;
    print->has_vector = tables->ubm->voice && pool->weight_q8;
    if (print->has_vector)
        gmmc_vector_batch(tables, pool, print->vector);
    gmmc_lengths_of(&print->lengths, of_shifts,
                    print->has_vector ? gmmc_energy(print->vector, GMMC_VECTOR) : 0);
}

gmmc_status gmmc_accumulate(const gmmc_kernel *kernel, const uint8_t *records, uint16_t components,
                            uint16_t dimensions, const int16_t *frames, size_t count, int squares,
                            double *sums, double *cost)
{
    const candidates all = {records, NULL, components, dimensions};
    return kernel->accumulate(&all, frames, count, squares, sums, cost);
}

/* Frames with the same root are ranked together, since they share its shortlist. */
static gmmc_status select_by_root(const gmmc_kernel *kernel, const gmmc_ubm *ubm, const int16_t *frames,
                                  size_t count, gmmc_selection *selections)
{
    uint32_t roots = load_u16(ubm->shortlists + SHORTLISTS_ROOTS);
    uint32_t *ends = calloc(roots + 1 + count, sizeof *ends);
    if (!ends)
        return GMMC_NO_ROOM;
    uint32_t *order = ends + roots + 1;
    candidates among = {ubm->shortlists + SHORTLISTS_BYTES, NULL, roots, ubm->dimensions};
    kernel->rank(&among, frames, NULL, count, selections);
    for (size_t frame = 0; frame < count; frame++)
        ends[selections[frame].index[0] + 1]++;
    for (uint32_t root = 1; root < roots; root++)
        ends[root] += ends[root - 1];
    for (size_t frame = 0; frame < count; frame++)
        order[ends[selections[frame].index[0]]++] = (uint32_t)frame;
    among.records = ubm->gaussians;
    among.count = load_u16(ubm->shortlists + SHORTLISTS_LENGTH);
    for (uint32_t root = 0, start = 0; root < roots; start = ends[root++]) {
        among.indices = shortlist(ubm, (uint16_t)root);
        kernel->rank(&among, frames, order + start, ends[root] - start, selections);
    }
    free(ends);
    return GMMC_OK;
}

gmmc_status gmmc_select_batch(const gmmc_kernel *kernel, const gmmc_ubm *ubm, const int16_t *frames,
                              size_t count, int exhaustive, gmmc_selection *selections, gmmc_variety *variety)
{
    const candidates all = {ubm->gaussians, NULL, ubm->components, ubm->dimensions};
    if (exhaustive || !ubm->shortlists)
        kernel->rank(&all, frames, NULL, count, selections);
    else if (select_by_root(kernel, ubm, frames, count, selections) != GMMC_OK)
        return GMMC_NO_ROOM;
    for (size_t frame = 0; variety && frame < count; frame++)
        gmmc_variety_add(variety, selections[frame].index[0]);
    return GMMC_OK;
}

static uint8_t *store_le(uint8_t *out, int32_t value, int bytes)
{
    for (int byte = 0; byte < bytes; byte++)
        *out++ = (uint8_t)((uint32_t)value >> 8 * byte);
    return out;
}

void gmmc_store_record(const gmmc_gaussian *gaussian, uint16_t dimensions, uint8_t *record)
{
    uint32_t stride = round_up4(dimensions);
    store_le(record + GAUSSIAN_PENALTY, gaussian->penalty_q12, 4);
    store_le(record + GAUSSIAN_PRECISION, gaussian->precision, 4);
    record += GAUSSIAN_BYTES;
    for (uint32_t d = 0; d < stride; d++)
        record = store_le(record, d < dimensions ? gaussian->means[d] : 0, 2);
    for (uint32_t d = 0; d < stride; d++)
        record = store_le(record, d < dimensions ? gaussian->scales[d] : 0, 2);
}

void gmmc_build_records(size_t count, uint16_t dimensions, const int32_t *weight_costs_q12,
                        const int16_t *means, const int32_t *log_sigmas_q12, uint8_t *records)
{
    for (size_t index = 0; index < count; index++) {
        gmmc_gaussian gaussian;
        memcpy(gaussian.means, means + index * dimensions, dimensions * sizeof *means);
        gmmc_gaussian_shape(&gaussian, dimensions, weight_costs_q12[index],
                            log_sigmas_q12 + index * dimensions);
        gmmc_store_record(&gaussian, dimensions, records + index * record_size(round_up4(dimensions)));
    }
}
