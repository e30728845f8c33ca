/* A gmmc_updater's check_signature, for Mbed TLS. `key` is the 65 bytes that `pycodec sign` prints. */
#include <mbedtls/ecdsa.h>
#include <mbedtls/md.h>

#include "gmmc.h"

#define KEY_BYTES 65
#define HALF (GMMC_SIGNATURE_BYTES / 2)

int check_signature(const void *key, const uint8_t *message, size_t size, const uint8_t *signature)
{
    uint8_t digest[32];
    mbedtls_ecp_group curve;
    mbedtls_ecp_point point;
    mbedtls_mpi r, s;
    mbedtls_ecp_group_init(&curve);
    mbedtls_ecp_point_init(&point);
    mbedtls_mpi_init(&r);
    mbedtls_mpi_init(&s);
    int failed = mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), message, size, digest) ||
                 mbedtls_ecp_group_load(&curve, MBEDTLS_ECP_DP_SECP256R1) ||
                 mbedtls_ecp_point_read_binary(&curve, &point, key, KEY_BYTES) ||
                 mbedtls_mpi_read_binary(&r, signature, HALF) ||
                 mbedtls_mpi_read_binary(&s, signature + HALF, HALF) ||
                 mbedtls_ecdsa_verify(&curve, digest, sizeof digest, &point, &r, &s);
    mbedtls_mpi_free(&s);
    mbedtls_mpi_free(&r);
    mbedtls_ecp_point_free(&point);
    mbedtls_ecp_group_free(&curve);
    return failed ? 0 : GMMC_SIGNATURE_GOOD;
}
