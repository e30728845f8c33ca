/* An nRF51822 with 32 KB of RAM: the micro:bit's Cortex-M0, in the part's larger version. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0, LENGTH = 63K
    KEY (r) : ORIGIN = 63K, LENGTH = 1K
    MODELS (r) : ORIGIN = 64K, LENGTH = 192K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32K
}

owners_key = ORIGIN(KEY);
models_start = ORIGIN(MODELS);
models_size = LENGTH(MODELS);

INCLUDE sections.ld
