/* A flash memory that fails at a chosen step, and that aborts the test if its rules are broken.
 * A step is the programming of one unit or the erasing of one sector. */
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                  \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)

/* How the chosen step goes wrong. A weak step reads as finished until `decay`. The last two cut no power. */
enum { UNTOUCHED, RANDOM_BITS, FIRST_HALF, SECOND_HALF, WEAK, FINISHED, REPORTED, SILENT, FAULTS };
enum { USED = 1, TORN = 2, UNSTABLE = 4 };
/* What reading an erased unit does: the LPC55 faults, and the ESP32 with flash encryption gives noise. */
enum { ERASED_READS, ERASED_FAULTS, ERASED_IS_NOISE };
#define NOISE 0x5a /* the worst there is, since it looks like a mark */
#define MAX_UNIT 512

static struct {
    uint32_t unit, sector, size, store;
    uint8_t erased, has_ecc, when_erased;
    uint8_t *memory; /* `size` cells, then as many flags, then what the unstable cells will decay to */
    long steps_left;
    int fault;
    jmp_buf power_cut;
} chip;

static uint8_t *flags_at(uint32_t offset)
{
    return chip.memory + chip.size + offset;
}

/* With ECC, a torn unit faults when it is read in place. On some parts, so does an erased one. */
static void arm_ecc(void)
{
    for (uint32_t at = chip.store; at < chip.size; at += chip.unit)
        if (*flags_at(at) ? chip.has_ecc && *flags_at(at) & TORN : chip.when_erased == ERASED_FAULTS)
            ASAN_POISON_MEMORY_REGION(chip.memory + at, chip.unit);
}

static void disarm_ecc(void)
{
    ASAN_UNPOISON_MEMORY_REGION(chip.memory, chip.size);
}

static void decay(void)
{
    disarm_ecc();
    for (uint32_t at = chip.store; at < chip.size; at++)
        if (*flags_at(at) & UNSTABLE) {
            chip.memory[at] = chip.memory[2 * chip.size + at];
            *flags_at(at) = USED | TORN;
        }
    arm_ecc();
}

/* Programs `bytes`, or erases if that is NULL. */
static int step(uint32_t offset, uint32_t size, const uint8_t *bytes)
{
    int fails = chip.steps_left-- == 0, fault = fails ? chip.fault : FINISHED;
    int partial = fault == RANDOM_BITS || fault == FIRST_HALF || fault == SECOND_HALF;
    if (fault == REPORTED || fault == SILENT)
        return fault == REPORTED;
    ASAN_UNPOISON_MEMORY_REGION(chip.memory + offset, size);
    for (uint32_t at = 0; at < size && fault != UNTOUCHED; at++) {
        uint8_t *cell = chip.memory + offset + at, *flags = flags_at(offset + at);
        int done = fault == RANDOM_BITS   ? rand()
                   : fault == FIRST_HALF  ? -(at < size / 2)
                   : fault == SECOND_HALF ? -(at >= size / 2)
                                          : -1;
        /* A silent failure to erase a sector that reads as blank is past anyone's noticing. */
        EXPECT(!bytes || !*flags || chip.fault == SILENT);
        cell[2 * chip.size] = *cell;
        *cell = (uint8_t)((*cell & ~done) | ((bytes ? bytes[at] : chip.erased) & done));
        *flags = partial ? USED | TORN : fault == WEAK ? USED | UNSTABLE : bytes ? USED : 0;
    }
    if (!*flags_at(offset) && chip.when_erased == ERASED_FAULTS)
        ASAN_POISON_MEMORY_REGION(chip.memory + offset, size);
    if (fails)
        longjmp(chip.power_cut, 1);
    return 0;
}

static uint32_t bytes_a_call(void)
{
    return chip.unit > GMMC_FLASH_BLOCK ? chip.unit : GMMC_FLASH_BLOCK;
}

/* The LPC55's controller knows what it has programmed. The ESP32's driver looks at the raw cells. */
static int is_blank(void *context, uint32_t offset)
{
    EXPECT(context == &chip && offset < chip.size && offset % bytes_a_call() == 0);
    if (chip.when_erased == ERASED_FAULTS)
        return !*flags_at(offset);
    for (uint32_t at = 0; at < bytes_a_call(); at++)
        if (chip.memory[offset + at] != chip.erased)
            return 0;
    return 1;
}

static int read_flash(void *context, uint32_t offset, uint8_t *bytes, size_t size)
{
    EXPECT(context == &chip && size <= GMMC_FLASH_BLOCK && offset + size <= chip.size);
    for (uint32_t at = 0; chip.has_ecc && at < size; at++)
        if (*flags_at(offset + at) & TORN)
            return 1;
    memcpy(bytes, chip.memory + offset, size);
    if (chip.when_erased == ERASED_IS_NOISE && is_blank(context, offset))
        memset(bytes, NOISE, size);
    return 0;
}

static int program_flash(void *context, uint32_t offset, const uint8_t *block)
{
    EXPECT(context == &chip && offset >= chip.store && offset < chip.size);
    EXPECT(offset % bytes_a_call() == 0 && (uintptr_t)block % 4 == 0);
    for (uint32_t at = 0; at < bytes_a_call(); at += chip.unit)
        if (step(offset + at, chip.unit, block + at))
            return 1;
    return 0;
}

static int erase_flash(void *context, uint32_t offset)
{
    EXPECT(context == &chip && offset >= chip.store && offset < chip.size && offset % chip.sector == 0);
    return step(offset, chip.sector, NULL);
}

/* `settings` are the sector, the unit, the erased value, ECC and what reading erased flash does. */
static gmmc_flash start_chip(const uint8_t *settings, const uint8_t *content, uint32_t size, uint32_t store)
{
    static uint32_t unit_buffer[MAX_UNIT / 4];
    void *memory;
    chip.sector = load_u32(settings);
    chip.unit = load_u16(settings + 4);
    chip.when_erased = settings[8];
    chip.erased = settings[6];
    chip.has_ecc = settings[7];
    chip.size = size;
    chip.store = store;
    chip.steps_left = -1;
    EXPECT(!posix_memalign(&memory, chip.sector, 3 * size));
    chip.memory = memcpy(memory, content, size);
    /* A programmer may have written the blank bytes too. */
    memset(flags_at(0), USED, 2 * size);
    return (gmmc_flash){.read = read_flash,
                        .program = program_flash,
                        .erase = erase_flash,
                        .context = &chip,
                        .sector_bytes = chip.sector,
                        .unit_bytes = chip.unit,
                        .unit_buffer = (uint8_t *)unit_buffer,
                        .is_blank = chip.when_erased == ERASED_READS ? NULL : is_blank};
}

static uint8_t *snapshot(void)
{
    disarm_ecc();
    uint8_t *copy = memcpy(malloc(3 * chip.size), chip.memory, 3 * chip.size);
    arm_ecc();
    return copy;
}

static void restore(const uint8_t *copy, long steps, int fault)
{
    disarm_ecc();
    memcpy(chip.memory, copy, 3 * chip.size);
    arm_ecc();
    chip.steps_left = steps;
    chip.fault = fault;
}
