/* A test program's input and output. A job is a run of parts, each a 32-bit size and then its bytes, padded
 * to 4; an empty part ends it. The output is lines of a name and a 32-bit value in hexadecimal. */
#include "file.h"

#if defined(__AVR__)
#include <avr/io.h>
extern const uint8_t job_start[];
#define FIRST_PART job_start

static void board_print(const char *text)
{
    for (UCSR0B = 1 << TXEN0; *text; UDR0 = (uint8_t)*text++)
        loop_until_bit_is_set(UCSR0A, UDRE0);
}
#elif __STDC_HOSTED__
#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif
#define board_print(text) fputs(text, stdout)
#define FIRST_PART read_job()

static const uint8_t *read_job(void)
{
    static uint32_t words[1 << 20];
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif
    return fread(words, 1, sizeof words, stdin) ? (const uint8_t *)words : NULL;
}
#else
#include "board.h"
extern const uint8_t job_start[];
#define FIRST_PART job_start
#endif

typedef gmmc_levels part;

static part next_part(const uint8_t **job)
{
    part found = {*job + 4, (size_t)load_u32(*job)};
    *job += 4 + round_up4((uint32_t)found.size);
    return found;
}

static void print(const char *name, uint32_t value)
{
    char text[] = " 00000000\n";
    for (int at = 8; at; at--, value >>= 4)
        text[at] = "0123456789abcdef"[value & 15];
    board_print(name);
    board_print(text);
}

#define REQUIRE(call)                                                                                        \
    do {                                                                                                     \
        gmmc_status failure = call;                                                                          \
        if (failure != GMMC_OK)                                                                              \
            return print("failed", failure), 1;                                                              \
    } while (0)

static inline void load_halves(int16_t *values, const uint8_t *bytes, size_t count)
{
    for (size_t at = 0; at < count; at++)
        values[at] = (int16_t)load_u16(bytes + 2 * at);
}

static inline uint32_t crc_of_halves(uint32_t crc, const void *values, size_t count)
{
    for (const uint16_t *value = values; count--; value++) {
        const uint8_t bytes[2] = {(uint8_t)*value, (uint8_t)(*value >> 8)};
        crc = gmmc_crc32(crc, bytes, 2);
    }
    return crc;
}

static inline void print_speaker(int64_t total, int32_t llr_q16, int32_t score_q16)
{
    print("total", (uint32_t)total);
    print("llr", (uint32_t)llr_q16);
    print("score", (uint32_t)score_q16);
}
