/* The quantisers of a voiceprint file, for values with a deviation of PRINT_DEVIATION. */
#ifndef GMMC_LEVELS_H
#define GMMC_LEVELS_H

#include "bytes.h"

#define MOST_PRINT_BITS 8
#define LEAST_VECTOR_BITS 4
/* A file whose levels are its values has this spread. */
#define UNIT_SPREAD_Q10 1024

/* Up to 4 bits, these are the Lloyd-Max levels of a normal distribution. Finer ones are evenly spaced. */
GMMC_INLINE int32_t print_level(uint32_t index, uint32_t bits)
{
    int32_t from_middle = (int32_t)index - ((int32_t)1 << (bits - 1));
    if (bits > 4)
        return from_middle * (256 >> bits) + (128 >> bits);
    /* The positive levels, a byte each, the least lowest. A table would cost an AVR its RAM. */
    int32_t sign = from_middle >> 31, rank = from_middle ^ sign;
    uint32_t packed = bits == 1   ? 0x1a
                      : bits == 2 ? 0x300e
                      : bits == 3 ? 0x452b1808
                      : rank < 4  ? 0x1e150c04
                                  : 0x57423428;
    return ((int32_t)(packed >> rank % 4 * 8 & 255) ^ sign) - sign;
}

GMMC_INLINE uint32_t vector_bits(uint32_t bits)
{
    return bits < LEAST_VECTOR_BITS ? LEAST_VECTOR_BITS : bits;
}

#endif
