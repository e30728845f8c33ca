/* Makes each change with every kind of fault at every step, and checks what is left.
 * The job is the flash's settings, an image, and then the changes. */
#define _POSIX_C_SOURCE 200112L
#include "changes.h"
#include "frail_flash.h"

static gmmc_flash flash;
static gmmc_image image;
static uint32_t old_state, new_state, trials, kept_old;
static int cut_recoveries;

static gmmc_status boot(void)
{
    arm_ecc();
    return gmmc_image_open(&image, chip.memory, chip.size, &flash);
}

/* Nothing may be left in the store but the current speakers and their mark. */
static void expect_no_remains(void)
{
    uint32_t unit = bytes_a_call();
    uint32_t used = (load_u32(chip.memory + image.current + SLOT_SIZE) + unit - 1) / unit * unit + unit;
    disarm_ecc();
    for (uint32_t at = chip.store; at < chip.size; at++)
        if (at - image.current >= used)
            EXPECT(chip.memory[at] == chip.erased);
    arm_ecc();
}

/* Returns the state, which must be the old or the new, and must last. */
static uint32_t expect_recovery(part name, part file, int twice_weak)
{
    chip.steps_left = -1;
    EXPECT(boot() == GMMC_OK);
    uint32_t state = fingerprint(&image);
    EXPECT(state == old_state || state == new_state);
    expect_no_remains();
    uint8_t *recovered = snapshot();
    decay();
    EXPECT(boot() == GMMC_OK);
    /* If the mark fades and the erased slot also comes back whole, nothing shows that there was a change. */
    EXPECT(fingerprint(&image) == state || (twice_weak && fingerprint(&image) == old_state));
    restore(recovered, -1, chip.fault);
    free(recovered);
    EXPECT(boot() == GMMC_OK);
    if (state != new_state)
        EXPECT(apply(&image, name, file) == GMMC_OK && fingerprint(&image) == new_state);
    trials++;
    kept_old += state == old_state;
    return state;
}

static int boot_is_cut(void)
{
    if (setjmp(chip.power_cut))
        return 1;
    EXPECT(boot() == GMMC_OK);
    return 0;
}

static void cut_every_recovery(part name, part file)
{
    uint8_t *torn = snapshot();
    int first_fault = chip.fault;
    for (int fault = 0; cut_recoveries && fault <= FINISHED; fault++)
        for (long at = 0; restore(torn, at, fault), boot_is_cut(); at++)
            expect_recovery(name, file, first_fault == WEAK && fault == WEAK);
    restore(torn, -1, FINISHED);
    expect_recovery(name, file, 0);
    free(torn);
}

/* Returns 0 once the change has too few steps to reach the fault. */
static int change_meets_fault(part name, part file)
{
    if (setjmp(chip.power_cut)) {
        cut_every_recovery(name, file);
        return 1;
    }
    EXPECT(boot() == GMMC_OK);
    gmmc_status status = apply(&image, name, file);
    if (chip.steps_left >= 0)
        return 0;
    /* The flash failed with the power on: the open image must agree with the next start. */
    uint32_t state = fingerprint(&image);
    EXPECT(status == GMMC_FLASH_FAILED || (status == GMMC_OK && state == new_state));
    if (status == GMMC_OK)
        expect_no_remains();
    EXPECT(expect_recovery(name, file, 0) == state);
    return 1;
}

static void test_change(part name, part file)
{
    uint8_t *before = snapshot();
    EXPECT(boot() == GMMC_OK);
    old_state = fingerprint(&image);
    print("status", apply(&image, name, file));
    print("state", new_state = fingerprint(&image));
    expect_no_remains();
    uint8_t *after = snapshot();
    for (int fault = 0; fault < FAULTS; fault++)
        for (long at = 0; restore(before, at, fault), change_meets_fault(name, file); at++)
            continue;
    restore(after, -1, FINISHED);
    free(before);
    free(after);
}

int main(void)
{
    const uint8_t *job = FIRST_PART, *settings = next_part(&job).bytes;
    part file = next_part(&job);
    uint32_t size = (uint32_t)file.size;
    flash = start_chip(settings, file.bytes, size, size - 2 * load_u32(file.bytes + IMAGE_SLOT_SIZE));
    cut_recoveries = settings[9];
    gmmc_status status = boot();
    print("opened", status);
    for (part name; status == GMMC_OK && (name = next_part(&job)).size;)
        test_change(name, next_part(&job));
    print("trials", trials);
    print("old", kept_old);
    return 0;
}
