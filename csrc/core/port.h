/* What the core asks of a compiler and a processor. No other file in this folder names either. */
#ifndef GMMC_PORT_H
#define GMMC_PORT_H

#include "arm_dsp.h"

#ifdef __GNUC__
/* A leaf function goes unused where a processor overrides it. */
#define GMMC_INLINE static inline __attribute__((always_inline, unused))
#define GMMC_NOINLINE __attribute__((noinline))
#else
#define GMMC_INLINE static inline
#define GMMC_NOINLINE
#endif

/* For what runs once and not for each frame, where a microcontroller wants it small rather than fast. */
#ifndef GMMC_COLD
#define GMMC_COLD
#endif

#ifndef UNROLL
#define UNROLL(times)
#endif

/* The alignment, in bytes, without which a frame cannot be scored at all. */
#ifndef FRAME_ALIGNMENT
#define FRAME_ALIGNMENT 1
#endif

#if defined(__GNUC__) && __SIZEOF_INT__ == 4 && !defined(GMMC_SLOW_CLZ)
#define GMMC_NATIVE_CLZ
#endif

/* Hosts load from any address as quickly, and there the hint would keep loops from being vectorised. */
#if defined(__x86_64__) || defined(__aarch64__)
#define KNOWN_ALIGNED(address, bytes) (address)
#else
#define KNOWN_ALIGNED __builtin_assume_aligned
#endif

#if !defined(GMMC_LOAD_BYTE) && defined(__AVR__)
#include <avr/pgmspace.h>
#ifdef GMMC_FILES_IN_RAM_TOO
/* A card reads its models from flash and an attempt from RAM. The models must then lie above RAMEND. */
#define GMMC_LOAD_BYTE(address) ((uintptr_t)(address) <= RAMEND ? *(address) : pgm_read_byte(address))
#else
#define GMMC_LOAD_BYTE(address) pgm_read_byte(address)
#endif
#endif

#ifndef GMMC_LOAD_BYTE
#define GMMC_LOAD_BYTE(address) (*(address))
#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define GMMC_NATIVE_LOADS
#endif
#endif

#endif
