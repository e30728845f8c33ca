/* The dot product of a voiceprint with a file's shifts, read where they lie: a leaf kernel for each CPU. */
#include "kernel.h"
#include "levels.h"

#define INDICES_A_GROUP 8 /* which take whole bytes */

void gmmc_unpack_levels(const uint8_t *indices, uint32_t count, uint32_t bits, int8_t *levels)
{
    int8_t few_levels[16];
    for (uint32_t index = 0; bits <= 4 && index < (uint32_t)1 << bits; index++)
        few_levels[index] = (int8_t)print_level(index, bits);
    for (; count; count -= INDICES_A_GROUP, indices += bits) {
        /* The checksum that ends the file makes these loads safe. */
        uint64_t group = load_u32(indices) | (bits > 4 ? (uint64_t)load_u32(indices + 4) << 32 : 0);
        UNROLL(INDICES_A_GROUP)
        for (int at = 0; at < INDICES_A_GROUP; at++, group >>= bits) {
            uint32_t index = (uint32_t)group & (((uint32_t)1 << bits) - 1);
            *levels++ = bits <= 4 ? few_levels[index] : (int8_t)print_level(index, bits);
        }
    }
}

coded_sums gmmc_plain_coded_sums(const coded_rows *rows, const int16_t *values)
{
    coded_sums sums = {0, 0};
    int8_t unpacked[GMMC_PRINT_VALUES];
    const int8_t *levels = unpacked;
    uint32_t count = (uint32_t)__builtin_popcountll(rows->mask) * GMMC_PRINT_COLUMNS;
    gmmc_unpack_levels(rows->indices, count, rows->bits, unpacked);
    for (uint64_t mask = rows->mask; mask; mask &= mask - 1, levels += GMMC_PRINT_COLUMNS) {
        const int16_t *row = values + __builtin_ctzll(mask) * GMMC_PRINT_COLUMNS;
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d++) {
            sums.product += levels[d] * row[d];
            sums.energy += (uint32_t)(levels[d] * levels[d]);
        }
    }
    return sums;
}

#if defined __x86_64__ || defined __AARCH64EL__
/* How 16 indices of one width become levels. A shuffle gives each 16-bit lane the two bytes that hold its
 * index, and a product moves the index to the top. Up to 4 bits, the top four then choose the level. */
typedef struct {
    uint8_t bytes[16][2];
    uint16_t factors[16];
    uint8_t levels_plus_128[16];
} unpacking;

static unpacking unpackings[MOST_PRINT_BITS + 1];

__attribute__((constructor)) static void fill_unpackings(void)
{
    for (uint32_t bits = 1; bits <= MOST_PRINT_BITS; bits++)
        for (uint32_t at = 0; at < 16; at++) {
            unpacking *how = &unpackings[bits];
            how->bytes[at][0] = (uint8_t)(at * bits / 8);
            how->bytes[at][1] = (uint8_t)(at * bits / 8 + 1);
            how->factors[at] = (uint16_t)(1 << (16 - bits - at * bits % 8));
            if (bits <= 4)
                how->levels_plus_128[at] = (uint8_t)(print_level(at >> (4 - bits), bits) + 128);
        }
}
#endif

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

static inline __attribute__((always_inline)) AVX2 coded_sums avx2_coded_sums(const coded_rows *rows,
                                                                             const int16_t *values,
                                                                             int is_tabled)
{
    const unpacking *how = &unpackings[rows->bits];
    const uint8_t *indices = rows->indices;
    const __m256i bytes = _mm256_loadu_si256((const void *)how->bytes);
    const __m256i factors = _mm256_loadu_si256((const void *)how->factors);
    const __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)how->levels_plus_128));
    const __m256i top_bits = _mm256_set1_epi16((int16_t)(0xff00 >> rows->bits & 255));
    /* The upper byte of each lane looks up entry 0 of the table. */
    int32_t excess = is_tabled ? how->levels_plus_128[0] * 256 + 128 : -print_level(0, rows->bits);
    const __m256i excesses = _mm256_set1_epi16((int16_t)excess);
    __m256i products = _mm256_setzero_si256(), squares = products;
    for (uint64_t mask = rows->mask; mask; mask &= mask - 1) {
        const int16_t *row = values + __builtin_ctzll(mask) * GMMC_PRINT_COLUMNS;
        UNROLL(2)
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d += 16, indices += 2 * rows->bits) {
            __m256i packed = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)indices));
            __m256i on_top = _mm256_mullo_epi16(_mm256_shuffle_epi8(packed, bytes), factors);
            __m256i raised = is_tabled ? _mm256_shuffle_epi8(table, _mm256_srli_epi16(on_top, 12))
                                       : _mm256_and_si256(_mm256_srli_epi16(on_top, 8), top_bits);
            __m256i levels = _mm256_sub_epi16(raised, excesses);
            __m256i inputs = _mm256_loadu_si256((const void *)(row + d));
            products = _mm256_add_epi32(products, _mm256_madd_epi16(levels, inputs));
            squares = _mm256_add_epi32(squares, _mm256_madd_epi16(levels, levels));
        }
    }
    __m256i pairs = _mm256_hadd_epi32(products, squares);
    __m128i both = _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    both = _mm_hadd_epi32(both, both);
    return (coded_sums){_mm_cvtsi128_si32(both), (uint32_t)_mm_extract_epi32(both, 1)};
}

AVX2 coded_sums gmmc_simd_coded_sums(const coded_rows *rows, const int16_t *values)
{
    return rows->bits <= 4 ? avx2_coded_sums(rows, values, 1) : avx2_coded_sums(rows, values, 0);
}
#endif

#ifdef __AARCH64EL__
#include <arm_neon.h>

coded_sums gmmc_simd_coded_sums(const coded_rows *rows, const int16_t *values)
{
    const unpacking *how = &unpackings[rows->bits];
    const uint8_t *indices = rows->indices;
    const uint8x16_t bytes = vld1q_u8((const uint8_t *)how->bytes), table = vld1q_u8(how->levels_plus_128);
    const uint16x8_t factors = vld1q_u16(how->factors);
    const uint8x8_t top_bits = vdup_n_u8((uint8_t)(0xff00 >> rows->bits));
    const int is_tabled = rows->bits <= 4;
    const uint8x8_t excesses = vdup_n_u8((uint8_t)(is_tabled ? 128 : -print_level(0, rows->bits)));
    int32x4_t products = vdupq_n_s32(0), squares = products;
    for (uint64_t mask = rows->mask; mask; mask &= mask - 1) {
        const int16_t *row = values + __builtin_ctzll(mask) * GMMC_PRINT_COLUMNS;
        UNROLL(4)
        for (int d = 0; d < GMMC_PRINT_COLUMNS; d += INDICES_A_GROUP, indices += rows->bits) {
            uint16x8_t spread = vreinterpretq_u16_u8(vqtbl1q_u8(vld1q_u8(indices), bytes));
            uint8x8_t on_top = vshrn_n_u16(vmulq_u16(spread, factors), 8);
            uint8x8_t raised = is_tabled ? vqtbl1_u8(table, vshr_n_u8(on_top, 4)) : vand_u8(on_top, top_bits);
            int16x8_t levels = vreinterpretq_s16_u16(vsubl_u8(raised, excesses));
            products = vpadalq_s16(products, vmulq_s16(levels, vld1q_s16(row + d)));
            squares = vpadalq_s16(squares, vmulq_s16(levels, levels));
        }
    }
    return (coded_sums){vaddvq_s32(products), (uint32_t)vaddvq_s32(squares)};
}
#endif
