/* Scalar arithmetic. The functions run once a decision, and need no divider. */
#ifndef GMMC_ARITHMETIC_H
#define GMMC_ARITHMETIC_H

#include "bytes.h"

/* Towards zero. `divisor` is from 1 to 2^31, and the result must fit. */
int32_t gmmc_quotient(int64_t dividend, uint32_t divisor);

/* The square root, rounded down. */
uint32_t gmmc_root(uint32_t value);

/* About 2^30 over the root of `energy`, which is under 2^26; or 0 if that is 0. */
int32_t gmmc_inverse_root_q30(uint32_t energy);

/* The sum of the squares. */
uint32_t gmmc_energy(const int8_t *values, uint32_t count);

/* Scalar forms of lanes.h's helpers. A compiler vectorises loops over these by itself. */
GMMC_INLINE int32_t within(int32_t value, int32_t lowest, int32_t highest)
{
    value = value < lowest ? lowest : value;
    return value > highest ? highest : value;
}

GMMC_INLINE int32_t rounded(int32_t value, int bits)
{
    return (value + ((int32_t)1 << (bits - 1))) >> bits;
}

/* The nearest value that a signed integer of `bits` bits holds. */
GMMC_INLINE int32_t narrowed(int32_t value, int bits)
{
    return within(value, -((int32_t)1 << (bits - 1)), ((int32_t)1 << (bits - 1)) - 1);
}

#include "arm_arithmetic.h"

#endif
