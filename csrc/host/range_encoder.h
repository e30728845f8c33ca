/* Binary decisions to bytes: the mirror of the range decoder in core/compact.c. */
#ifndef GMMC_RANGE_ENCODER_H
#define GMMC_RANGE_ENCODER_H

#include "compact.h"

typedef struct {
    uint64_t low;
    uint32_t range;
    uint8_t *payload;
    size_t size, capacity;
    size_t significant; /* where the last byte past the capacity that is not zero ends */
} range_encoder;

static inline void put_byte(range_encoder *encoder)
{
    uint8_t byte = (uint8_t)(encoder->low >> 24);
    /* Zeros past the capacity are free, since the decoder supplies them, unless a carry reaches them. */
    if (encoder->low >> 32) {
        if (encoder->size > encoder->capacity)
            encoder->significant = encoder->size;
        else
            for (size_t at = encoder->size; at-- && !++encoder->payload[at];)
                continue;
    }
    if (encoder->size < encoder->capacity)
        encoder->payload[encoder->size] = byte;
    else if (byte)
        encoder->significant = encoder->size + 1;
    encoder->size++;
    encoder->low = (encoder->low & 0xffffff) << 8;
}

static inline void encode_bit(range_encoder *encoder, int bit, int32_t odds)
{
    uint32_t split = (encoder->range >> PROBABILITY_BITS) * (uint32_t)((1 << PROBABILITY_BITS) - odds);
    encoder->low += bit ? split : 0;
    encoder->range = bit ? encoder->range - split : split;
    for (; encoder->range < RANGE_FLOOR; encoder->range <<= 8)
        put_byte(encoder);
}

/* Returns the payload's size without its closing zeros, which is over the capacity if it did not fit. */
static inline size_t finish_range(range_encoder *encoder)
{
    /* The range is at least 2^24 wide, so it holds a value that is zero after one more byte. */
    encoder->low += RANGE_FLOOR - 1;
    put_byte(encoder);
    if (encoder->significant)
        return encoder->significant;
    size_t size = encoder->size < encoder->capacity ? encoder->size : encoder->capacity;
    while (size && !encoder->payload[size - 1])
        size--;
    return size;
}

#endif
