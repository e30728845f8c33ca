#include "arithmetic.h"

/* Long division, because the compiler's 64-bit helper is large. */
int32_t gmmc_quotient(int64_t dividend, uint32_t divisor)
{
    uint64_t bits = dividend < 0 ? 0 - (uint64_t)dividend : (uint64_t)dividend;
    uint32_t remainder = (uint32_t)(bits >> 32), result = (uint32_t)bits;
    for (int bit = 0; bit < 32; bit++) {
        remainder = remainder << 1 | result >> 31;
        uint32_t fits = remainder >= divisor;
        remainder -= divisor & (0 - fits);
        result = result << 1 | fits;
    }
    return dividend < 0 ? -(int32_t)result : (int32_t)result;
}

uint32_t gmmc_root(uint32_t value)
{
    uint32_t root = 0;
    for (uint32_t bit = 0x8000; bit; bit >>= 1)
        root |= (root | bit) * (root | bit) <= value ? bit : 0;
    return root;
}

int32_t gmmc_inverse_root_q30(uint32_t energy)
{
    return energy ? gmmc_quotient((int64_t)1 << 33, gmmc_root(energy << 6)) : 0;
}

uint32_t gmmc_energy(const int8_t *values, uint32_t count)
{
    uint32_t energy = 0;
    for (uint32_t at = 0; at < count; at++)
        energy += (uint32_t)(values[at] * values[at]);
    return energy;
}
