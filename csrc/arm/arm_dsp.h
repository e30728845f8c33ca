/* What an Arm processor changes in the core.
 *
 * A stage defines a leaf function in portable C, and then includes its header from this folder. Where the
 * processor suits, that header defines a faster function with the same results, and gives it the leaf's name.
 * Most need a Cortex-M with the DSP extension. Define GMMC_PORTABLE to build without those. */
#ifndef GMMC_ARM_DSP_H
#define GMMC_ARM_DSP_H

#if defined(__ARM_FEATURE_DSP) && __ARM_ARCH_PROFILE == 'M' && defined(__ARMEL__) && defined(__GNUC__) &&    \
    defined(__ARM_FEATURE_UNALIGNED) && !defined(GMMC_LOAD_BYTE) && !defined(GMMC_PORTABLE)
#define GMMC_ARM_DSP
#define FRAME_ALIGNMENT 4 /* the kernels load several words at once */
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)
#endif

/* Any other Cortex-M runs the Cortex-M0's instructions. */
#if !defined(GMMC_ARM_DSP) && __ARM_ARCH_PROFILE == 'M' && defined(__ARMEL__) && defined(__GNUC__) &&        \
    !defined(GMMC_LOAD_BYTE) && !defined(GMMC_PORTABLE)
#define GMMC_ARM_THUMB
#endif

#if defined(__GNUC__) && defined(__thumb__)
#define GMMC_COLD __attribute__((cold))
#endif

#if defined(__arm__) && !defined(__ARM_FEATURE_CLZ)
#define GMMC_SLOW_CLZ
#endif

#endif
