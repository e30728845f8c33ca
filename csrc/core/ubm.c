/* Opens a UBM. The ranges checked here are the ones that keep every later sum inside 32 bits. */
#include "file.h"
#include "gaussian.h"
#include "priors.h"
#include "settings.h"
#include "shapes.h"

#define TAG(a, b, c, d) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define MAX_ROOTS 1024

static int valid_records(const uint8_t *record, uint32_t count, uint16_t dimensions)
{
    uint32_t stride = round_up4(dimensions);
    for (; count--; record += record_size(stride)) {
        uint32_t energy = 0;
        if ((uint32_t)record_penalty_q12(record) > MAX_PENALTY_Q12 ||
            (uint32_t)record_precision(record) > MAX_PRECISION)
            return 0;
        for (uint32_t d = 0; d < stride; d++) {
            int32_t scale = load_i16_at(record_scales(record, stride), d);
            energy += (uint32_t)(scale * scale);
            if (lane_abs(load_i16_at(record_means(record), d)) > GMMC_FRAME_MAX ||
                (d < dimensions ? scale < 1 : scale != 0) || energy > MAX_SCALE_ENERGY)
                return 0;
        }
    }
    return 1;
}

static int valid_shortlists(const gmmc_ubm *ubm, uint32_t size)
{
    if (size < SHORTLISTS_BYTES)
        return 0;
    uint32_t roots = load_u16(ubm->shortlists + SHORTLISTS_ROOTS);
    uint32_t length = load_u16(ubm->shortlists + SHORTLISTS_LENGTH);
    if (!roots || roots > MAX_ROOTS || !length || length % 8 || length > ubm->components ||
        size != SHORTLISTS_BYTES + roots * (record_size(round_up4(ubm->dimensions)) + 2 * length))
        return 0;
    const uint8_t *indices = shortlist(ubm, 0);
    for (uint32_t at = 0; at < roots * length; at++)
        if ((uint16_t)load_i16_at(indices, at) >= ubm->components)
            return 0;
    return valid_records(ubm->shortlists + SHORTLISTS_BYTES, roots, ubm->dimensions);
}

static int valid_priors(const gmmc_ubm *ubm, uint32_t size)
{
    uint32_t rank = size < PRIORS_BYTES ? 1 : load_u32(ubm->priors + PRIORS_RANK);
    if (rank % 4 || rank > (ubm->components + 63u) / 64 * 4)
        return 0;
    compact_priors priors = view_priors(ubm);
    if (size != priors.size)
        return 0;
    for (uint32_t context = 0; context < CONTEXTS; context++)
        if ((uint32_t)load_i16_at(priors.odds, context) - 1 >= (1 << PROBABILITY_BITS) - 1)
            return 0;
    for (uint32_t row = 0; row < ubm->components; row++) {
        int32_t sum = 0;
        for (uint32_t k = 0; k < rank; k++)
            sum += lane_abs(load_i16_at(priors.basis, row * rank + k));
        if (sum > MAX_BASIS_SUM_Q8 || (uint16_t)load_i16_at(priors.row_scales, row) > MAX_ROW_SCALE_Q4)
            return 0;
    }
    return 1;
}

static int view_section(gmmc_ubm *ubm, uint32_t tag, const uint8_t *payload, uint32_t size)
{
    switch (tag) {
    case TAG('G', 'A', 'U', 'S'):
        ubm->gaussians = payload;
        return size == ubm->components * record_size(round_up4(ubm->dimensions)) &&
               valid_records(payload, ubm->components, ubm->dimensions);
    case TAG('S', 'L', 'C', 'T'):
        ubm->shortlists = payload;
        return valid_shortlists(ubm, size);
    case TAG('F', 'R', 'N', 'T'):
        ubm->frontend = payload;
        return gmmc_valid_settings(payload, size, ubm->dimensions);
    case TAG('P', 'R', 'I', 'O'):
        ubm->priors = payload;
        return valid_priors(ubm, size);
    case TAG('C', 'A', 'L', 'B'):
        ubm->calibration = payload;
        return size == 2 * CALIBRATION_BYTES;
    default:
        return 1;
    }
}

static int valid_compensation(const gmmc_ubm *ubm, uint32_t size)
{
    if (size < COMPENSATION_BYTES)
        return 0;
    uint32_t count = load_u16(ubm->compensation + COMPENSATION_DIRECTIONS);
    return load_u16(ubm->compensation + COMPENSATION_RELEVANCE) && count <= MOST_DIRECTIONS &&
           size == COMPENSATION_BYTES + print_values(ubm) + count * direction_bytes(ubm);
}

static int view_voiceprint_section(gmmc_ubm *ubm, uint32_t tag, const uint8_t *payload, uint32_t size)
{
    switch (tag) {
    case TAG('B', 'A', 'N', 'D'):
        ubm->bands = payload;
        return size == BAND_SECTION_BYTES &&
               gmmc_valid_spectrum(payload + BAND_TWIDDLES, payload + BAND_RISES, payload + BAND_EDGES,
                                   BAND_POINTS, GMMC_BANDS);
    case TAG('G', 'A', 'T', 'E'):
        ubm->gate = payload;
        return size == GATE_SECTION_BYTES;
    case TAG('V', 'O', 'I', 'C'):
        ubm->voice = payload;
        return size == VOICE_SECTION_BYTES;
    case TAG('C', 'O', 'M', 'P'):
        ubm->compensation = payload;
        return valid_compensation(ubm, size);
    case TAG('S', 'C', 'O', 'R'):
        ubm->scoring = payload;
        return size == 2 * SCORING_BYTES;
    default:
        return view_section(ubm, tag, payload, size);
    }
}

/* A card is sent frames, so its UBM has none of the sections that hear. Any other has them all. */
static int valid_for_voiceprints(const gmmc_ubm *ubm)
{
    int fits = ubm->dimensions == GMMC_PRINT_COLUMNS && ubm->components >= GMMC_TOP &&
               ubm->components <= GMMC_PRINT_ROWS && !ubm->frontend;
    return fits && (!ubm->bands || (ubm->gate && ubm->compensation && ubm->scoring));
}

GMMC_COLD gmmc_status gmmc_ubm_open(gmmc_ubm *ubm, const uint8_t *bytes, size_t size)
{
    if ((uintptr_t)bytes % 4)
        return GMMC_MISALIGNED;
    gmmc_status status =
        gmmc_check_file(bytes, size, UBM_MAGIC_VALUE, UBM_VERSION, NEWEST_UBM_VERSION, UBM_BYTES);
    if (status != GMMC_OK)
        return status;
    *ubm = (gmmc_ubm){0};
    ubm->version = load_u8(bytes + UBM_VERSION);
    ubm->id = load_u32(bytes + UBM_ID);
    ubm->components = load_u16(bytes + UBM_COMPONENTS);
    ubm->dimensions = load_u8(bytes + UBM_DIMENSIONS);
    if (!ubm->components || ubm->components > MAX_COMPONENTS || !ubm->dimensions || ubm->dimensions > 128)
        return GMMC_INVALID;
    if (ubm->dimensions > GMMC_MAX_DIMENSIONS)
        return GMMC_NO_ROOM;
    for (size_t at = UBM_BYTES, end = size - CHECKSUM_BYTES; at < end;) {
        if (end - at < SECTION_BYTES)
            return GMMC_INVALID;
        uint32_t tag = load_u32(bytes + at + SECTION_TAG), payload = load_u32(bytes + at + SECTION_SIZE);
        at += SECTION_BYTES;
        if (payload % 4 || payload > end - at)
            return GMMC_INVALID;
        if (!(ubm->version == VOICEPRINT_VERSION ? view_voiceprint_section
                                                 : view_section)(ubm, tag, bytes + at, payload))
            return GMMC_INVALID;
        at += (size_t)payload;
    }
    if (ubm->version == VOICEPRINT_VERSION && !valid_for_voiceprints(ubm))
        return GMMC_INVALID;
    return ubm->gaussians && ubm->calibration ? GMMC_OK : GMMC_INVALID;
}
