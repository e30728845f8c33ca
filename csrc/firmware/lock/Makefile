# Builds the lock. MBEDTLS is a folder with the source of Mbed TLS 2.28; by default, Debian's is fetched.
BUILD ?= ../../../build
MBEDTLS ?= $(BUILD)/mbedtls

CRYPTO := asn1parse asn1write bignum constant_time ecdsa ecp ecp_curves md memory_buffer_alloc platform \
	platform_util sha256
SOURCES := main.c emulated_board.c ../runtime.c ../cortex_m.c ../../sdk/examples/check_signature.c \
	$(wildcard ../../core/*.c ../../arm/*.S)
FLAGS := -mcpu=cortex-m0 -mthumb -std=c99 -g -ffunction-sections -fdata-sections \
	-I. -isystem $(MBEDTLS)/include -DMBEDTLS_CONFIG_FILE='"crypto_config.h"'

$(BUILD)/lock.elf: $(SOURCES) $(BUILD)/crypto.o lock.ld ../sections.ld $(wildcard *.h ../*.h ../../*/*.h)
	@arm-none-eabi-gcc $(FLAGS) -O2 -ffreestanding -I.. -I../../include -I../../core -I../../arm \
		-Wall -Wextra -Wshadow -Wconversion -nostdlib -Wl,--gc-sections -L.. -Tlock.ld \
		$(SOURCES) $(BUILD)/crypto.o -lc_nano -lgcc -o $@
	@arm-none-eabi-size $@

$(BUILD)/crypto.o: crypto_config.h | $(MBEDTLS)
	@mkdir -p $(@D)
	@arm-none-eabi-gcc $(FLAGS) -Os -r -nostdlib $(CRYPTO:%=$(MBEDTLS)/library/%.c) -o $@

$(BUILD)/mbedtls:
	./debian_mbedtls.sh $@
