/* Every read of a model file goes through here. Files are little-endian. */
#ifndef GMMC_BYTES_H
#define GMMC_BYTES_H

#include <stddef.h>
#include <stdint.h>

#include "port.h"

GMMC_INLINE uint8_t load_u8(const uint8_t *bytes)
{
    return GMMC_LOAD_BYTE(bytes);
}

GMMC_INLINE uint16_t load_u16(const uint8_t *bytes)
{
    return (uint16_t)(load_u8(bytes) | (uint16_t)load_u8(bytes + 1) << 8);
}

GMMC_INLINE uint32_t load_u32(const uint8_t *bytes)
{
    return load_u16(bytes) | (uint32_t)load_u16(bytes + 2) << 16;
}

/* Element `index` of an aligned array. Arrays in a UBM are aligned, so one load does. */
GMMC_INLINE int16_t load_i16_at(const uint8_t *array, uint32_t index)
{
#ifdef GMMC_NATIVE_LOADS
    int16_t value;
    __builtin_memcpy(&value, KNOWN_ALIGNED(array + 2 * (size_t)index, 2), 2);
    return value;
#else
    return (int16_t)load_u16(array + 2 * index);
#endif
}

GMMC_INLINE int32_t load_i32_at(const uint8_t *array, uint32_t index)
{
#ifdef GMMC_NATIVE_LOADS
    int32_t value;
    __builtin_memcpy(&value, KNOWN_ALIGNED(array + 4 * (size_t)index, 4), 4);
    return value;
#else
    return (int32_t)load_u32(array + 4 * index);
#endif
}

/* `width` bits, at most 16, starting `position` bits in; the least significant bit comes first. */
GMMC_INLINE uint16_t load_bits(const uint8_t *bytes, uint32_t position, uint8_t width)
{
    /* Reading three bytes is safe because a checksum follows every payload. */
    const uint8_t *first = bytes + (position >> 3);
    uint32_t window = load_u16(first) | (uint32_t)load_u8(first + 2) << 16;
    return (uint16_t)(window >> (position & 7) & (((uint32_t)1 << width) - 1));
}

GMMC_INLINE uint32_t round_up4(uint32_t value)
{
    return (value + 3) & ~(uint32_t)3;
}

#endif
