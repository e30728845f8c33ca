/* A fuzz target for everything that reads a file. It repairs checksums, gives each file a buffer of exactly
 * its size, and aborts if a host kernel disagrees with the core.
 *
 * An input is a 16-bit size and a signal, a 16-bit size and a speaker file or an update, then a UBM or an
 * image. With -DREPLAY it needs no libFuzzer: it reads inputs from standard input, each after a 32-bit size.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "internal.h"
#include "kernel.h"
#include "speaker.h"

#define FRAMES 19
#define MAX_HOPS 260
#define SECTOR 256

typedef struct {
    uint8_t *bytes;
    size_t size;
} buffer;

static buffer signal;
static unsigned ubms, speakers, images, verified, updates, voiceprints, utterances, enrolments, matches;

static buffer copy_of(const void *bytes, size_t size, size_t spare)
{
    void *copy;
    assert(!posix_memalign(&copy, SECTOR, size + spare));
    memset((uint8_t *)copy + size, 0x7f, spare);
    return (buffer){memcpy(copy, bytes, size), size};
}

static buffer take(const uint8_t **bytes, size_t *left)
{
    size_t header = *left < 2 ? 0 : 2, size = header ? load_u16(*bytes) : 0;
    buffer part = copy_of(*bytes + header, size < *left - header ? size : *left - header, 0);
    *bytes += header + part.size;
    *left -= header + part.size;
    return part;
}

static void store_u32(uint8_t *bytes, uint32_t value)
{
    for (int at = 0; at < 4; at++)
        bytes[at] = (uint8_t)(value >> 8 * at);
}

static void seal(buffer file, size_t start, size_t size)
{
    if (size >= 4 && start <= file.size && size <= file.size - start)
        store_u32(file.bytes + start + size - 4, gmmc_crc32(0, file.bytes + start, size - 4));
}

static uint8_t signal_at(size_t at)
{
    return signal.size ? signal.bytes[at % signal.size] : 0;
}

/* Each four bytes of the signal are a stretch of sound: its shape and length, level, period and glide. */
static buffer sound(uint32_t hop)
{
    static int16_t pcm[160 * MAX_HOPS];
    uint32_t count = 0, phase = 0, noise = 1;
    for (size_t at = 0; at < signal.size; at += 4) {
        uint32_t end = count + hop * (1 + signal_at(at) / 8u) / 2, pace = signal_at(at + 2) * (1u << 23);
        for (; count < end && count < hop * MAX_HOPS; count++, phase += pace) {
            noise = noise * 1664525 + 1013904223;
            pace += (uint32_t)((int8_t)signal_at(at + 3) * 256);
            int32_t saw = (int16_t)(phase >> 16), hiss = (int16_t)(noise >> 16);
            const int32_t shapes[8] = {saw,          saw < 0 ? -32768 : 32767,  hiss,
                                       32767,        hiss < 0 ? -32768 : 32767, phase < pace ? -32768 : 0,
                                       abs(saw) - 1, (3 * saw + hiss) / 4};
            pcm[count] = (int16_t)(shapes[signal_at(at) % 8] >> signal_at(at + 1) % 16);
        }
    }
    return copy_of(pcm, 2 * (size_t)count, 0);
}

/* Frames at a chosen distance from a chosen Gaussian, out to the corners of the range. */
static buffer frames_near(const gmmc_ubm *ubm)
{
    int16_t frames[FRAMES * GMMC_MAX_DIMENSIONS] = {0};
    uint32_t stride = round_up4(ubm->dimensions);
    for (uint32_t frame = 0, at = 0; frame < FRAMES; frame++) {
        const uint8_t *means = record_means(ubm_record(ubm, (uint16_t)(signal_at(at++) % ubm->components)));
        for (uint32_t d = 0; d < ubm->dimensions; d++)
            frames[frame * stride + d] = (int16_t)lane_clamp(
                load_i16_at(means, d) + (int8_t)signal_at(at++) * (1 << frame * 2 / 3), GMMC_FRAME_MAX);
    }
    return copy_of(frames, 2 * FRAMES * stride, 0);
}

/* Each kernel's voiceprint of the samples must give the verifier's result, and encode to a file that opens.
 */
static void compare(const gmmc_ubm *padded, const gmmc_speaker *speaker, buffer pcm,
                    const gmmc_decision *expected)
{
    static int16_t frames[(MAX_HOPS + 2) * GMMC_PRINT_COLUMNS];
    static gmmc_selection selections[MAX_HOPS + 2];
    /* The speaker twice over, since a gallery's last file never goes to a SIMD kernel. */
    uint8_t *files = malloc(2 * speaker->size);
    memcpy(files, speaker->bytes, speaker->size);
    memcpy(files + speaker->size, speaker->bytes, speaker->size);
    const uint64_t starts[3] = {0, speaker->size, 2 * speaker->size};
    int8_t vectors[2 * GMMC_VECTOR];
    int32_t columns[3][2];
    const gmmc_gallery gallery = {2, files, starts, vectors, columns[0], columns[1], columns[2]};
    gmmc_voiceprint heard;
    size_t failed;
    assert(gmmc_gallery_fill(&gallery, padded, &failed) == GMMC_OK);
    const gmmc_kernel *kernel;
    for (size_t at = 0; (kernel = gmmc_kernel_at(at)); at++) {
        gmmc_frontend frontend;
        gmmc_statistics statistics;
        gmmc_likeness likenesses[2];
        int32_t scores_q16[2];
        gmmc_match found[2];
        gmmc_frontend_start(&frontend, padded);
        frontend.state.learnt.pooling = padded->voice != NULL;
        gmmc_compensator compensator = {0};
        gmmc_tables *tables = gmmc_tables_create(kernel, padded);
        size_t length = gmmc_frontend_batch(tables, &frontend, (const void *)pcm.bytes, pcm.size / 2, frames);
        gmmc_select_batch(kernel, padded, frames, length, 0, selections, NULL);
        gmmc_statistics_start(&statistics, padded);
        gmmc_statistics_batch(tables, &statistics, frames, selections, length);
        gmmc_voiceprint_batch(tables, &compensator, &statistics, &frontend.state.learnt.voice.pool, &heard);
        gmmc_tables_destroy(tables);
        gmmc_gallery_score(kernel, &gallery, padded, &heard, likenesses, scores_q16);
        for (int copy = 0; copy < 2; copy++)
            assert(likenesses[copy].llr_q16 == expected->llr_q16 && scores_q16[copy] == expected->score_q16);
        /* No ceiling may be under its score. */
        int32_t best_q16 = expected->score_q16;
        assert(gmmc_gallery_search(kernel, &gallery, padded, &heard, (gmmc_shift_limit){8.0f / 7, 0},
                                   &best_q16, 1, found) == 2);
    }
    free(files);
    uint32_t bits = 1 + signal_at(2) % 8u, rows = signal_at(3) % (padded->components + 1u);
    uint8_t *file = malloc(gmmc_print_bytes(padded, bits, rows, heard.has_vector));
    gmmc_speaker enrolled;
    assert(gmmc_lloyd_open(&enrolled, padded, file, gmmc_print_encode(&heard, padded, bits, rows, file),
                           NULL) == GMMC_OK);
    free(file);
    voiceprints += heard.frames > 0;
}

static uint32_t any_rate(void)
{
    const uint32_t rates[8] = {8000, 8000, 8000, 8000, 8000, 16000, 32000, 48000};
    return rates[signal_at(2) % 8];
}

/* Utterances must be in order, bounded and whole, however the sound is cut. */
static void listen_endlessly(const gmmc_speaker *speaker, const int16_t *pcm, size_t count)
{
    gmmc_listener listener;
    gmmc_utterance heard;
    uint32_t last_end = 0;
    assert(gmmc_listener_start(&listener, speaker->ubm, any_rate(), speaker, 1, 100) == GMMC_OK);
    gmmc_listener_limit(&listener, signal_at(3) % 3, signal_at(4) % 2, signal_at(5) % 2);
    for (size_t chunk = 1u + signal_at(0), more = 1; more;) {
        size_t offered = chunk < count ? chunk : count, left = offered;
        int ended = count ? gmmc_listener_next(&listener, &pcm, &left, &heard)
                          : gmmc_listener_flush(&listener, &heard);
        more = count;
        count -= offered - left;
        if (!ended)
            continue;
        assert(last_end <= heard.start && heard.start < heard.end && heard.end <= listener.now);
        assert(heard.decision.frames <= heard.end - heard.start);
        assert(heard.status == GMMC_OK || (heard.status == GMMC_PAUSED && !heard.decision.accepted));
        last_end = heard.end;
        utterances++;
    }
}

/* Whatever an enroller writes must fit its room, and open. */
static void enrol(const gmmc_speaker *stored, const int16_t *pcm, size_t count)
{
    gmmc_enroller enroller;
    gmmc_speaker made;
    size_t room = 128u + 3u * signal_at(1), size;
    uint8_t *file = malloc(room);
    assert(gmmc_enroller_start(&enroller, stored->ubm, any_rate()) == GMMC_OK);
    gmmc_enroller_feed(&enroller, pcm, count / 2);
    gmmc_enroller_end_take(&enroller);
    gmmc_enroller_feed(&enroller, pcm + count / 2, count - count / 2);
    for (int turn = 0; turn < 2; turn++) {
        gmmc_status status = turn ? gmmc_enroller_finish(&enroller, file, room, &size)
                                  : gmmc_enroller_update(&enroller, stored, file, room, &size);
        assert(status == GMMC_OK ? gmmc_lloyd_open(&made, stored->ubm, file, size, NULL) == GMMC_OK : !size);
        enrolments += status == GMMC_OK;
    }
    free(file);
}

static uint8_t load_tries(void *tries)
{
    return *(uint8_t *)tries;
}

static int store_tries(void *place, uint8_t tries)
{
    *(uint8_t *)place = tries;
    return 0;
}

/* Sends the card the signal as a command, and then its own holder's file as an attempt. */
static void match(const gmmc_speaker *holder)
{
    uint8_t tries = 3, command[260] = {0x80, 0x20, 0, 0, (uint8_t)holder->size};
    gmmc_card card = {holder, 100, 3, load_tries, store_tries, &tries, 0};
    assert(gmmc_card_command(&card, signal.bytes, signal.size) != 0x9000 && !card.matched);
    gmmc_card_score_q16(holder, holder);
    if (holder->size > 255)
        return;
    memcpy(command + 5, holder->bytes, holder->size);
    buffer sent = copy_of(command, 5 + holder->size, 0);
    uint16_t word = gmmc_card_command(&card, sent.bytes, sent.size);
    assert(card.matched == (word == 0x9000) && (tries == 2) == (word == 0x63c2));
    matches += word == 0x9000 || word == 0x63c2;
    free(sent.bytes);
}

static void listen(const gmmc_ubm *ubm, const gmmc_ubm *padded, const gmmc_speaker *speaker)
{
    static int16_t frames[2][(MAX_HOPS + 2) * GMMC_MAX_DIMENSIONS];
    gmmc_frontend frontend;
    if (gmmc_frontend_start(&frontend, ubm) != GMMC_OK)
        return;
    buffer held = sound(gmmc_sample_rate(ubm) / 100);
    const int16_t *pcm = (const void *)held.bytes, *next = pcm;
    size_t count = held.size / 2, left = count, length = 0, stride = round_up4(ubm->dimensions);
    while (gmmc_frontend_next(&frontend, &next, &left, frames[0] + length * stride))
        length++;
    const gmmc_kernel *kernel;
    for (size_t at = 0; (kernel = gmmc_kernel_at(at)); at++) {
        gmmc_frontend_start(&frontend, padded);
        gmmc_tables *tables = gmmc_tables_create(kernel, padded);
        assert(gmmc_frontend_batch(tables, &frontend, pcm, count, frames[1]) == length);
        gmmc_tables_destroy(tables);
        assert(!memcmp(frames[0], frames[1], 2 * length * stride));
    }
    gmmc_verifier verifier;
    gmmc_tally tally;
    gmmc_decision decision;
    if (speaker && gmmc_verifier_start(&verifier, ubm, speaker, &tally, 1) == GMMC_OK) {
        for (size_t at = 0, chunk = 1u + signal_at(0); at < count; at += chunk)
            gmmc_verifier_feed(&verifier, pcm + at, chunk < count - at ? chunk : count - at);
        gmmc_status status = gmmc_verifier_decide(&verifier, (1u << signal_at(1) % 32) + 1, &decision);
        assert(decision.frames == length && (status == GMMC_OK || !decision.accepted));
        if (speaker->is_print) {
            compare(padded, speaker, held, &decision);
            listen_endlessly(speaker, pcm, count);
            enrol(speaker, pcm, count);
            match(speaker);
        }
        verified += length > 0;
    }
    free(held.bytes);
}

static void score(const gmmc_ubm *ubm, const gmmc_ubm *padded, const gmmc_levels *levels, buffer file,
                  const gmmc_speaker *speaker)
{
    buffer held = frames_near(ubm);
    const int16_t *frames = (const void *)held.bytes;
    gmmc_selection chosen[FRAMES], batch[FRAMES];
    gmmc_tally tally = {0, 0};
    gmmc_decision decision = {0};
    for (uint32_t at = 0; at < FRAMES; at++) {
        const int16_t *frame = frames + at * round_up4(ubm->dimensions);
        gmmc_select(ubm, frame, &chosen[at]);
        assert(!speaker || gmmc_tally_add(&tally, speaker, frame, &chosen[at]) == GMMC_OK);
    }
    if (speaker)
        gmmc_decide(speaker, &tally, UINT32_MAX >> signal_at(2) % 32, &decision);
    const gmmc_kernel *kernel;
    for (size_t at = 0, failed; (kernel = gmmc_kernel_at(at)); at++) {
        const uint64_t starts[2] = {0, file.size};
        gmmc_roster *roster;
        int64_t total = 0;
        int32_t llr_q16, score_q16;
        gmmc_select_batch(kernel, padded, frames, FRAMES, 0, batch, NULL);
        assert(!memcmp(chosen, batch, sizeof batch));
        gmmc_roster_create(kernel, padded, levels, file.bytes, starts, 1, &roster, &failed);
        assert(!roster == !speaker);
        if (!roster)
            continue;
        gmmc_roster_score(roster, frames, batch, FRAMES, NULL, &total);
        gmmc_roster_results(roster, &total, FRAMES, &llr_q16, &score_q16);
        assert(total == tally.total && llr_q16 == decision.llr_q16 && score_q16 == decision.score_q16);
        gmmc_roster_destroy(roster);
    }
    free(held.bytes);
}

static void accumulate(const gmmc_ubm *ubm)
{
    buffer frames = frames_near(ubm);
    double cost = 0, *sums = calloc(ubm->components * (1 + 2 * (size_t)ubm->dimensions), sizeof *sums);
    const gmmc_kernel *kernel;
    for (size_t at = 0; (kernel = gmmc_kernel_at(at)); at++)
        gmmc_accumulate(kernel, ubm->gaussians, ubm->components, ubm->dimensions, (const void *)frames.bytes,
                        FRAMES, 1, sums, &cost);
    free(sums);
    free(frames.bytes);
}

/* Returns the speaker's workspace, or NULL if the file is refused. */
static void *open_speaker(gmmc_speaker *speaker, const gmmc_ubm *ubm, const gmmc_levels *levels, buffer file)
{
    if (file.size >= SPEAKER_BYTES)
        store_u32(file.bytes + SPEAKER_UBM_ID, file.bytes[SPEAKER_CODEC] == CODEC_COMPACT && ubm->priors
                                                   ? load_u32(ubm->priors)
                                                   : ubm->id);
    seal(file, 0, file.size);
    size_t size = (size_t)GMMC_WORKSPACE_BYTES(ubm->components, ubm->dimensions, (long)file.size);
    void *workspace = malloc(size / 2);
    gmmc_speaker_open(speaker, ubm, file.bytes, file.size, levels, workspace, size / 2);
    workspace = realloc(workspace, size);
    gmmc_status status = gmmc_speaker_open(speaker, ubm, file.bytes, file.size, levels, workspace, size);
    assert(status != GMMC_NO_ROOM);
    if (status == GMMC_OK)
        return speakers++, workspace;
    free(workspace);
    return NULL;
}

static const gmmc_levels *all_levels(void)
{
    static uint8_t bytes[1 << 20];
    static gmmc_levels levels = {bytes, 0};
    if (!levels.size) {
        FILE *file = fopen(LEVELS_PATH, "rb");
        levels.size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
    }
    return &levels;
}

static void try_ubm(buffer file, buffer speaker_file)
{
    gmmc_ubm ubm, padded;
    gmmc_speaker speaker;
    seal(file, 0, file.size);
    if (gmmc_ubm_open(&ubm, file.bytes, file.size) != GMMC_OK)
        return;
    ubms++;
    buffer host = copy_of(file.bytes, file.size, OVERREAD);
    gmmc_ubm_open(&padded, host.bytes, host.size);
    void *workspace = open_speaker(&speaker, &ubm, all_levels(), speaker_file);
    score(&ubm, &padded, all_levels(), speaker_file, workspace ? &speaker : NULL);
    listen(&ubm, &padded, workspace ? &speaker : NULL);
    accumulate(&padded);
    free(workspace);
    free(host.bytes);
}

static int program(void *flash, uint32_t offset, const uint8_t *block)
{
    return !memcpy((uint8_t *)flash + offset, block, GMMC_FLASH_BLOCK);
}

static int erase(void *flash, uint32_t offset)
{
    return !memset((uint8_t *)flash + offset, 0xff, SECTOR);
}

static void seal_image(buffer file)
{
    size_t head = load_u32(file.bytes + IMAGE_HEAD_SIZE), ubm = load_u32(file.bytes + IMAGE_UBM_SIZE);
    size_t mask = ((size_t)1 << file.bytes[IMAGE_SECTOR_BITS] % 32) - 1, slot = (head + ubm + mask) & ~mask;
    seal(file, 0, head);
    seal(file, head, ubm);
    for (int turn = 0; turn < 2 && slot + SLOT_BYTES <= file.size; turn++) {
        seal(file, slot, load_u32(file.bytes + slot + SLOT_SIZE));
        slot += load_u32(file.bytes + IMAGE_SLOT_SIZE);
    }
}

static void try_image(buffer file, buffer speaker_file)
{
    const gmmc_flash flash = {
        .program = program, .erase = erase, .context = file.bytes, .sector_bytes = SECTOR};
    gmmc_image image;
    gmmc_speaker speaker;
    gmmc_entry entry = {0}, found;
    seal_image(file);
    if (gmmc_image_open(&image, file.bytes, file.size, signal_at(3) % 4 ? &flash : NULL) != GMMC_OK)
        return;
    images++;
    gmmc_ubm padded;
    buffer host = copy_of(file.bytes, file.size, OVERREAD);
    gmmc_ubm_open(&padded, host.bytes + load_u32(host.bytes + IMAGE_HEAD_SIZE),
                  load_u32(host.bytes + IMAGE_UBM_SIZE));
    while (gmmc_image_next(&image, &entry) == GMMC_OK) {
        assert(gmmc_image_find(&image, entry.name, &found) == GMMC_OK);
        buffer held = copy_of(entry.bytes, entry.size, 0);
        void *workspace = open_speaker(&speaker, &image.ubm, &image.levels, held);
        score(&image.ubm, &padded, &image.levels, held, workspace ? &speaker : NULL);
        free(workspace);
        free(held.bytes);
    }
    void *workspace = open_speaker(&speaker, &image.ubm, &image.levels, speaker_file);
    if (workspace && gmmc_image_put(&image, "new", &speaker) == GMMC_OK)
        assert(gmmc_image_find(&image, "new", &found) == GMMC_OK && found.size == speaker_file.size);
    if (gmmc_image_erase(&image, "alice") == GMMC_OK)
        assert(gmmc_image_find(&image, "alice", &found) == GMMC_NOT_FOUND);
    free(workspace);
    free(host.bytes);
}

/* Takes most signatures on trust, so that the parsers behind the check are reached. */
static int check_signature(const void *key, const uint8_t *message, size_t size, const uint8_t *signature)
{
    (void)key;
    assert(signature == message + size);
    return signature[GMMC_SIGNATURE_BYTES - 1] < 0xf0 ? GMMC_SIGNATURE_GOOD : 0;
}

static void try_update(buffer file, buffer update)
{
    static uint32_t workspace[1024];
    size_t image_room = (file.size / SECTOR + 2) * SECTOR, size = image_room + 2 * SECTOR;
    buffer memory = copy_of(file.bytes, file.size, size - file.size);
    const gmmc_flash flash = {
        .program = program, .erase = erase, .context = memory.bytes, .sector_bytes = SECTOR};
    const gmmc_updater updater = {memory.bytes, (uint32_t)size, &flash, check_signature, NULL};
    buffer carried = {update.bytes + UPDATE_BYTES, load_u32(update.bytes + UPDATE_FILE_SIZE)};
    if (carried.size <= update.size - UPDATE_BYTES) {
        if (carried.size >= IMAGE_BYTES && load_u32(carried.bytes) == IMAGE_MAGIC_VALUE)
            seal_image(carried);
        else
            seal(carried, 0, carried.size);
    }
    gmmc_image image;
    for (int turn = 0; turn < 2; turn++) {
        gmmc_status status =
            gmmc_update_apply(&image, &updater, update.bytes, update.size, workspace, sizeof workspace);
        if (status != GMMC_OK)
            break;
        assert(!turn && gmmc_image_open(&image, memory.bytes, image_room, &flash) == GMMC_OK);
        updates++;
    }
    free(memory.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    signal = take(&bytes, &size);
    buffer speaker = take(&bytes, &size), file = copy_of(bytes, size, 0);
    if (speaker.size >= UPDATE_BYTES && load_u32(speaker.bytes) == UPDATE_MAGIC_VALUE)
        try_update(file, speaker);
    else
        (size >= IMAGE_BYTES && load_u32(bytes) == IMAGE_MAGIC_VALUE ? try_image : try_ubm)(file, speaker);
    free(file.bytes);
    free(speaker.bytes);
    free(signal.bytes);
    return 0;
}

#ifdef REPLAY
int main(void)
{
    static uint8_t size[4], input[1 << 20];
    while (fread(size, 4, 1, stdin))
        LLVMFuzzerTestOneInput(input, fread(input, 1, load_u32(size), stdin));
    printf("ubms %08x speakers %08x images %08x verified %08x\n", ubms, speakers, images, verified);
    printf("updates %08x voiceprints %08x\n", updates, voiceprints);
    printf("utterances %08x enrolments %08x matches %08x\n", utterances, enrolments, matches);
    return 0;
}
#endif
