/* Overrides for select.c. */
#ifdef GMMC_ARM_DSP

/* rank_records, except that it passes over keys whose cost is saturated. */
void gmmc_dsp_rank(const uint8_t *records, const uint8_t *indices, uint32_t count, const int16_t *frame,
                   uint32_t stride, int32_t *best, uint32_t kept);

static void arm_rank_records(const uint8_t *records, const uint8_t *indices, uint32_t count,
                             const int16_t *frame, uint32_t stride, int32_t *best, uint32_t kept)
{
    clear(best);
    gmmc_dsp_rank(records, indices, count, frame, stride, best, kept);
    if (is_saturated(best[kept - 1]))
        rank_records(records, indices, count, frame, stride, best, kept);
}
#define rank_records arm_rank_records

#endif
