#include "power_spectrum.h"

#define REVERSE2(n) n, n + 128, n + 64, n + 192
#define REVERSE4(n) REVERSE2(n), REVERSE2(n + 32), REVERSE2(n + 16), REVERSE2(n + 48)
#define REVERSE6(n) REVERSE4(n), REVERSE4(n + 8), REVERSE4(n + 4), REVERSE4(n + 12)
const uint8_t gmmc_reversed_bits[256] = {REVERSE6(0), REVERSE6(2), REVERSE6(1), REVERSE6(3)};
