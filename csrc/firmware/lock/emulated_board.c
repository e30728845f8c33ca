/* The lock's board in QEMU. Requests and sound come from the host's file "requests", through semihosting.
 * Each is a 32-bit kind, a 32-bit size and its bytes. The flash controller and Mbed TLS run on the device. */
#include <mbedtls/memory_buffer_alloc.h>

#include "board.h"
#include "lock_board.h"
#include "nrf51_flash.h"

#define SYS_OPEN 0x01
#define SYS_WRITE 0x05
#define SYS_READ 0x06
#define SYS_SEEK 0x0a
#define READ_BINARY 1
#define WRITE_BINARY 5
/* A request for the board itself: lose power after this many more blocks of flash are written. */
#define CUT_POWER 100
#define CRYPTO_HEAP_BYTES 5120

/* From the linker script. */
extern const uint8_t owners_key[], models_start[], models_size[];

int check_signature(const void *key, const uint8_t *message, size_t size, const uint8_t *signature);

static uint32_t requests, next_request, unread, blocks_to_live;

static uint32_t open_file(const char *name, uint32_t length, uint32_t mode)
{
    const uint32_t call[3] = {(uintptr_t)name, mode, length};
    return board_semihost(SYS_OPEN, call);
}

/* QEMU forgets its flash, so the host is given a copy to start the next run from. */
static void lose_power(void)
{
    const uint32_t call[3] = {open_file("flash.bin", 9, WRITE_BINARY), (uintptr_t)models_start,
                              (uintptr_t)models_size};
    board_semihost(SYS_WRITE, call);
    board_print("power lost\n");
    board_exit(0);
}

static int program_while_powered(void *start, uint32_t offset, const uint8_t *block)
{
    if (blocks_to_live && !--blocks_to_live)
        lose_power();
    return program(start, offset, block);
}

static int check_with_a_heap(const void *key, const uint8_t *message, size_t size, const uint8_t *signature)
{
    uint32_t heap[CRYPTO_HEAP_BYTES / 4];
    mbedtls_memory_buffer_alloc_init((uint8_t *)heap, sizeof heap);
    int verdict = check_signature(key, message, size, signature);
    mbedtls_memory_buffer_alloc_free();
    return verdict;
}

static const gmmc_flash flash = {
    .program = program_while_powered, .erase = erase, .context = (void *)models_start, .sector_bytes = 1024};
const gmmc_updater board_updater = {models_start, (uintptr_t)models_size, &flash, check_with_a_heap,
                                    owners_key};

size_t board_read(void *bytes, size_t room)
{
    const uint32_t call[3] = {requests, (uintptr_t)bytes, room < unread ? room : unread};
    uint32_t missing = board_semihost(SYS_READ, call);
    uint32_t size = missing > call[2] ? 0 : call[2] - missing;
    unread -= size;
    return size;
}

size_t board_microphone(int16_t *pcm, size_t room)
{
    return board_read(pcm, 2 * room) / 2;
}

board_request board_next_request(void)
{
    struct {
        uint32_t kind, size;
    } header = {BOARD_OFF, 0};
    if (!next_request)
        requests = open_file("requests", 8, READ_BINARY);
    const uint32_t place[2] = {requests, next_request};
    board_semihost(SYS_SEEK, place);
    unread = sizeof header;
    board_read(&header, sizeof header);
    unread = header.size;
    next_request += sizeof header + header.size;
    if (header.kind != CUT_POWER)
        return (board_request)header.kind;
    board_read(&blocks_to_live, sizeof blocks_to_live);
    return board_next_request();
}

static void print_number(int32_t value)
{
    char text[13], *first = text + sizeof text;
    uint32_t magnitude = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
    *--first = 0;
    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (value < 0)
        *--first = '-';
    *--first = ',';
    board_print(first);
}

static void print_step(const char *step, const char *name)
{
    board_print(step);
    board_print(",");
    board_print(name);
}

void board_show(const char *step, const char *name, gmmc_status status)
{
    print_step(step, name);
    print_number(status);
    board_print("\n");
}

void board_door(const char *name, const gmmc_utterance *utterance)
{
    print_step("door", name ? name : "");
    print_number((int32_t)utterance->start);
    print_number((int32_t)utterance->end);
    print_number(utterance->decision.score_q16 - utterance->decision.threshold_q16);
    board_print("\n");
}
