/* Applies updates, with Mbed TLS checking them. Each one that is taken is then tried with every kind of fault
 * at every step. The job is the flash's settings, its content, the public key and the updates. */
#define _POSIX_C_SOURCE 200112L
#include "changes.h"
#include "frail_flash.h"

#define NO_IMAGE 0

int check_signature(const void *key, const uint8_t *message, size_t size, const uint8_t *signature);

static gmmc_flash flash;
static gmmc_updater updater;
static gmmc_image image;
static part taken[16]; /* the last is the one on trial */
static uint32_t taken_count, old_state, new_state, old_counter, new_counter, trials, unfinished;

/* Checking the same signatures again in every trial would take minutes. */
static int check_once(const void *key, const uint8_t *message, size_t size, const uint8_t *signature)
{
    for (uint32_t at = 0; at < taken_count; at++)
        if (taken[at].bytes == message)
            return GMMC_SIGNATURE_GOOD;
    return check_signature(key, message, size, signature);
}

static gmmc_status offer(part update)
{
    static uint32_t workspace[1024];
    arm_ecc();
    return gmmc_update_apply(&image, &updater, update.bytes, update.size, workspace, sizeof workspace);
}

static uint32_t stored_counter(void)
{
    uint32_t counter;
    arm_ecc();
    EXPECT(gmmc_update_counter(&updater, &counter) == GMMC_OK);
    return counter;
}

static uint32_t stored_state(void)
{
    gmmc_image found;
    uint8_t header[GMMC_FLASH_BLOCK];
    arm_ecc();
    /* With ECC, a torn header cannot be opened: a device applies the update again first. */
    if (!(flash.is_blank && is_blank(&chip, 0)) && read_flash(&chip, 0, header, sizeof header))
        return NO_IMAGE;
    if (gmmc_image_open(&found, chip.memory, chip.size, &flash) != GMMC_OK)
        return NO_IMAGE;
    return fingerprint(&found) ^ found.ubm.id;
}

static void expect_no_rollback(part update)
{
    uint32_t state = stored_state(), counter = stored_counter();
    int is_whole_image = !load_u16(update.bytes + UPDATE_NAME_SIZE);
    EXPECT(state == old_state || state == new_state || (is_whole_image && state == NO_IMAGE));
    EXPECT(counter == new_counter || (counter == old_counter && state == old_state));
    for (uint32_t at = 0; at + 1 < taken_count; at++) {
        /* The update before this one was finished, and must stay so. */
        EXPECT(offer(taken[at]) == GMMC_REPLAYED);
    }
}

static void expect_recovery(part update)
{
    chip.steps_left = -1;
    uint8_t *torn = snapshot();
    for (int weak_cells_fade = 0; weak_cells_fade < 2; weak_cells_fade++) {
        restore(torn, -1, chip.fault);
        expect_no_rollback(update);
        if (weak_cells_fade) {
            decay();
            expect_no_rollback(update);
        }
        gmmc_status status = offer(update);
        EXPECT(status == GMMC_OK || status == GMMC_REPLAYED);
        unfinished += weak_cells_fade && status == GMMC_OK;
        decay();
        EXPECT(stored_state() == new_state && stored_counter() == new_counter);
        EXPECT(offer(update) == GMMC_REPLAYED);
    }
    free(torn);
    trials++;
}

/* Returns 0 once the update has too few steps to reach the fault. */
static int update_meets_fault(part update)
{
    if (!setjmp(chip.power_cut)) {
        gmmc_status status = offer(update);
        if (chip.steps_left >= 0)
            return 0;
        EXPECT(status == GMMC_FLASH_FAILED || (status == GMMC_OK && stored_state() == new_state));
    }
    expect_recovery(update);
    return 1;
}

static void test_update(part update)
{
    gmmc_entry first = {0};
    gmmc_speaker held;
    static uint32_t workspace[1024];
    int is_held = gmmc_image_open(&image, chip.memory, chip.size, &flash) == GMMC_OK &&
                  gmmc_image_next(&image, &first) == GMMC_OK;
    old_state = stored_state();
    uint8_t *before = snapshot();
    gmmc_status status = offer(update);
    uint8_t *after = snapshot();
    print("status", status);
    print("state", new_state = stored_state());
    print("touched", memcmp(before, after, chip.size) != 0);
    gmmc_update_counter(&updater, &new_counter);
    print("counter", new_counter);
    if (is_held && new_state != old_state)
        EXPECT(gmmc_entry_open(&held, &image, &first, workspace, sizeof workspace) == GMMC_STALE);
    if (status == GMMC_OK) {
        EXPECT((fingerprint(&image) ^ image.ubm.id) == new_state);
        taken[taken_count++] = update;
        for (int fault = 0; fault < FAULTS; fault++)
            for (long at = 0; restore(before, at, fault), update_meets_fault(update); at++)
                continue;
        restore(after, -1, FINISHED);
    }
    old_counter = new_counter;
    free(before);
    free(after);
}

int main(void)
{
    const uint8_t *job = FIRST_PART, *settings = next_part(&job).bytes;
    part content = next_part(&job);
    flash = start_chip(settings, content.bytes, (uint32_t)content.size, 0);
    updater = (gmmc_updater){chip.memory, chip.size, &flash, check_once, next_part(&job).bytes};
    for (part update; (update = next_part(&job)).size;)
        test_update(update);
    print("trials", trials);
    print("unfinished", unfinished);
    return 0;
}
