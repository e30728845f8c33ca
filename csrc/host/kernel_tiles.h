/* Scoring the chosen Gaussians: first what all speakers share, then a speaker in each lane. */

#define FRAMES_BEFORE_OVERFLOW 256

LANE_INLINE lane load_frame_halves(const int16_t *values)
{
#if GMMC_LANES == 1
    return *values;
#else
    return load_halves(values);
#endif
}

/* Rows of z are written a vector at a time, and each overwrites what the one before spilled. */
LANE_FUNCTION void summarise(const uint8_t *records, uint32_t components, uint32_t dimensions,
                             const int16_t *frames, const gmmc_selection *selections, size_t count,
                             frame_summary *summaries, int16_t *z_q8)
{
    uint32_t stride = round_up4(dimensions), groups = (stride + GMMC_LANES - 1) / GMMC_LANES;
    int16_t last_frame[GMMC_MAX_DIMENSIONS] = {0};
    lane_values inside[GMMC_MAX_DIMENSIONS / GMMC_LANES];
    for (uint32_t d = 0; d < groups * GMMC_LANES; d++)
        inside[d / GMMC_LANES].each[d % GMMC_LANES] = d < dimensions ? -1 : 0;
    for (size_t first = 0; first < count; first += GMMC_LANES) {
        lane_values terms_q12[GMMC_TOP] = {{splat(0)}}, log_sums_q12;
        size_t used = count - first < GMMC_LANES ? count - first : GMMC_LANES;
        for (size_t slot = 0; slot < used; slot++) {
            const int16_t *frame = frames + (first + slot) * stride;
            /* The caller's frames have nothing to spare after them. */
            if ((count - first - slot) * stride < groups * GMMC_LANES)
                frame = memcpy(last_frame, frame, stride * sizeof *frame);
            frame_summary *summary = summaries + first + slot;
            for (uint32_t rank = 0; rank < GMMC_TOP; rank++, z_q8 += stride) {
                uint16_t index = rank < components ? selections[first + slot].index[rank] : 0;
                const uint8_t *record = records + index * record_size(stride);
                lane squares = splat(0);
                for (uint32_t group = 0, d = 0; group < groups; group++, d += GMMC_LANES) {
                    lane difference =
                        (load_frame_halves(frame + d) - load_halves(record_means(record) + 2 * d)) &
                        inside[group].all;
                    lane z = whiten_q8(difference, load_halves(record_scales(record, stride) + 2 * d),
                                       record_precision(record));
                    store_halves(z_q8 + d, z);
                    squares += z * z;
                }
                summary->index[rank] = index;
                summary->terms_q12[rank] = terms_q12[rank].each[slot] =
                    rank < components ? term_q12(record_penalty_q12(record), (uint32_t)lane_sum(squares))
                                      : UNUSED_TERM_Q12;
            }
        }
        log_sums_q12.all = log_sum_q12(&terms_q12->all);
        for (size_t slot = 0; slot < used; slot++)
            summaries[first + slot].log_sum_q12 = log_sums_q12.each[slot];
    }
}

/* Two vectors of speakers share each value of z that is loaded, where a tile has two. */
#define TILE_VECTORS (2 * GMMC_LANES <= TILE ? 2 : 1)

/* Adds one frame to TILE_VECTORS sums, for the speakers from `first` on. Meanwhile it fetches the rows that
 * `next` will need, since a tile is larger than the near caches. */
LANE_INLINE void add_tile_llrs(const speaker_tile *tile, size_t first, uint32_t dimensions,
                               const frame_summary *summary, const frame_summary *next, const int16_t *z_q8,
                               lane_values *sums_q12)
{
    size_t stride = round_up4(dimensions), pairs = (dimensions + 1) / 2;
    const int8_t *rows[GMMC_TOP], *next_rows[GMMC_TOP];
    lane dots[TILE_VECTORS][GMMC_TOP] = {{splat(0)}}, terms_q12[TILE_VECTORS][GMMC_TOP];
#pragma GCC unroll 5
    for (size_t rank = 0; rank < GMMC_TOP; rank++) {
        rows[rank] = tile->rows + summary->index[rank] * tile_row_size(dimensions) + 2 * first;
        next_rows[rank] = tile->rows + next->index[rank] * tile_row_size(dimensions);
        __builtin_prefetch(tile->sizes + next->index[rank]);
    }
    for (size_t p = 0; p < pairs; p++) {
#pragma GCC unroll 5
        for (size_t rank = 0; rank < GMMC_TOP; rank++) {
            lane z = splat(load_frame_pair(z_q8 + rank * stride + 2 * p));
            if (2 * TILE * p % CACHE_LINE == 0)
                __builtin_prefetch(next_rows[rank] + 2 * TILE * p);
            for (size_t v = 0; v < TILE_VECTORS; v++)
                dots[v][rank] =
                    pair_dot(dots[v][rank], load_byte_pairs(rows[rank] + 2 * (p * TILE + v * GMMC_LANES)), z);
        }
    }
#pragma GCC unroll 5
    for (size_t rank = 0; rank < GMMC_TOP; rank++) {
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            lane sizes;
            memcpy(&sizes, tile->sizes[summary->index[rank]] + first + v * GMMC_LANES, sizeof sizes);
            lane dot = (lane)((unsigned_lane)dots[v][rank] << (sizes & 3));
            terms_q12[v][rank] = summary->terms_q12[rank] == UNUSED_TERM_Q12
                                     ? splat(UNUSED_TERM_Q12)
                                     : summary->terms_q12[rank] + shift_ratio_q12(dot, sizes >> 2);
        }
    }
    for (size_t v = 0; v < TILE_VECTORS; v++)
        sums_q12[v].all += frame_llr_q12(log_sum_q12(terms_q12[v]), summary->log_sum_q12);
}

LANE_FUNCTION void score_tile(const speaker_tile *tile, uint32_t speakers, uint32_t dimensions,
                              const frame_summary *summaries, const int16_t *z_q8, size_t count,
                              int64_t *totals)
{
    size_t z_stride = GMMC_TOP * round_up4(dimensions);
    for (size_t start = 0; start < count; start += FRAMES_BEFORE_OVERFLOW) {
        size_t end = count - start < FRAMES_BEFORE_OVERFLOW ? count : start + FRAMES_BEFORE_OVERFLOW;
        for (size_t first = 0; first < speakers; first += TILE_VECTORS * GMMC_LANES) {
            lane_values sums_q12[TILE_VECTORS] = {{splat(0)}};
            for (size_t frame = start; frame < end; frame++)
                add_tile_llrs(tile, first, dimensions, summaries + frame,
                              summaries + (frame + 1 < count ? frame + 1 : frame), z_q8 + frame * z_stride,
                              sums_q12);
            for (size_t slot = 0; slot < TILE_VECTORS * GMMC_LANES && first + slot < speakers; slot++)
                totals[first + slot] += sums_q12[slot / GMMC_LANES].each[slot % GMMC_LANES];
        }
    }
}

/* The same arithmetic, with the dimensions in the lanes and then a frame in each. */
LANE_FUNCTION int64_t score_lone(const lone_speaker *speaker, uint32_t dimensions,
                                 const frame_summary *summaries, const int16_t *z_q8, size_t count)
{
    size_t stride = round_up4(dimensions), length = lone_row_length(dimensions);
    int64_t total = 0;
    for (size_t first = 0; first < count; first += GMMC_LANES) {
        lane_values terms_q12[GMMC_TOP] = {{splat(0)}}, log_sums_q12;
        size_t used = count - first < GMMC_LANES ? count - first : GMMC_LANES;
        for (size_t slot = 0; slot < used; slot++) {
            const frame_summary *summary = summaries + first + slot;
            for (int rank = 0; rank < GMMC_TOP; rank++, z_q8 += stride) {
                const int16_t *shift = speaker->shifts_q6 + summary->index[rank] * length;
                lane dots = splat(0);
                for (size_t d = 0; d < dimensions; d += 2 * GMMC_LANES)
                    dots = pair_dot(dots, load_pairs(shift + d), load_pairs(z_q8 + d));
                int32_t ratio_q12 = (lane_sum(dots) >> 1) - speaker->squares_q12[summary->index[rank]];
                terms_q12[rank].each[slot] =
                    summary->terms_q12[rank] + (summary->terms_q12[rank] == UNUSED_TERM_Q12 ? 0 : ratio_q12);
            }
        }
        log_sums_q12.all = log_sum_q12(&terms_q12->all);
        for (size_t slot = 0; slot < used; slot++) {
            int32_t llr_q12 = log_sums_q12.each[slot] - summaries[first + slot].log_sum_q12;
            total += llr_q12 > MAX_FRAME_LLR_Q12    ? MAX_FRAME_LLR_Q12
                     : llr_q12 < -MAX_FRAME_LLR_Q12 ? -MAX_FRAME_LLR_Q12
                                                    : llr_q12;
        }
    }
    return total;
}
