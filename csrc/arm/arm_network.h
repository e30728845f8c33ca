/* Overrides for network.h, at the voice network's width. A small build has no room for them. */
#if defined(GMMC_ARM_DSP) && !GMMC_SMALL

/* `rows` is a multiple of 4, and `pairs` is from gmmc_dsp_pair_inputs. */
void gmmc_dsp_rectified_layer(const uint8_t *layer, uint32_t rows, const int32_t *pairs, int16_t *out);
void gmmc_dsp_taps(const uint8_t *taps_q12, int16_t *oldest, const int16_t *middle, const int16_t *newest,
                   int16_t *out);
void gmmc_dsp_add_changes(int16_t *values, const int16_t *changes);

GMMC_INLINE void arm_rectified_layer(const uint8_t *layer, uint32_t rows, uint32_t columns, const int16_t *in,
                                     int16_t *out)
{
    int32_t pairs[VOICE_WIDTH / 2];
    if (columns != VOICE_WIDTH || rows % 4) {
        apply_rectified_layer(layer, rows, columns, in, out);
        return;
    }
    gmmc_dsp_pair_inputs(in, in + columns, pairs);
    gmmc_dsp_rectified_layer(layer, rows, pairs, out);
}
#define apply_rectified_layer arm_rectified_layer

GMMC_INLINE void arm_taps(const uint8_t *taps_q12, size_t width, int16_t *oldest, const int16_t *middle,
                          const int16_t *newest, int16_t *out)
{
    if (width == VOICE_WIDTH)
        gmmc_dsp_taps(taps_q12, oldest, middle, newest, out);
    else
        apply_taps(taps_q12, width, oldest, middle, newest, out);
}
#define apply_taps arm_taps

GMMC_INLINE void arm_layer_changes(const uint8_t *layer, uint32_t width, const int16_t *in, int16_t *values)
{
    VALUES(changes, VOICE_WIDTH);
    if (width != VOICE_WIDTH) {
        add_layer_changes(layer, width, in, values);
        return;
    }
    apply_rectified_layer(layer, width, width, in, changes.at);
    gmmc_dsp_add_changes(values, changes.at);
}
#define add_layer_changes arm_layer_changes

#endif
