/* Overrides for score.c. */
#ifdef GMMC_ARM_DSP

/* whitened_sums, without the limit on z. The sum of z squared saturates. */
void gmmc_dsp_whitened_sums(const uint8_t *record, const int16_t *frame, const int16_t *shift,
                            uint32_t stride, frame_sums *sums);

static frame_sums arm_whitened_sums(const uint8_t *record, const int16_t *frame, const int16_t *shift,
                                    uint16_t dimensions)
{
    frame_sums unlimited;
    gmmc_dsp_whitened_sums(record, frame, shift, round_up4(dimensions), &unlimited);
    if (unlimited.z_squared_q16 <= MAX_Z_Q8 * MAX_Z_Q8)
        return unlimited;
    return whitened_sums(record, frame, shift, dimensions);
}
#define whitened_sums arm_whitened_sums

#endif
