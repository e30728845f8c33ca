/* What voiceprints.c and gallery.c both print. */
#include "internal.h"
#include "job.h"

#define MAX_SPEAKERS 12
#define FILE_BYTES 300

static void print_voiceprint(const gmmc_voiceprint *heard, const gmmc_ubm *ubm)
{
    uint8_t file[FILE_BYTES];
    uint32_t bits, rows;
    size_t values = (size_t)ubm->components * GMMC_PRINT_COLUMNS;
    print("count", heard->frames);
    print("shifts", gmmc_crc32(0, (const uint8_t *)heard->shifts_q6, values));
    print("vector", gmmc_crc32(0, (const uint8_t *)heard->vector, heard->has_vector ? GMMC_VECTOR : 0));
    gmmc_print_plan(ubm, sizeof file, heard->has_vector, &bits, &rows);
    /* The CRC of a whole file, with its own CRC, is a constant. */
    print("file", gmmc_crc32(0, file, gmmc_print_encode(heard, ubm, bits, rows, file) - CHECKSUM_BYTES));
}
