# Builds the example for a micro:bit. For another Cortex-M, set CPU and give a SCRIPT with its memory map.
OUT ?= ../../build/firmware.elf
CPU ?= cortex-m0
SCRIPT ?= microbit.ld
# A micro:bit has 16 KB of RAM, which is too little for the voice network.
SMALL ?= 1

SOURCES := main.c microphone.c runtime.c cortex_m.c $(wildcard ../core/*.c ../arm/*.S)
FLAGS := -mcpu=$(CPU) -mthumb -std=c99 -O2 -g -ffreestanding -ffunction-sections -I../include -I../core -I../arm \
	-DGMMC_SMALL=$(SMALL) -Wall -Wextra -Wshadow -Wconversion -nostdlib -Wl,--gc-sections

$(OUT): $(SOURCES) $(SCRIPT) sections.ld $(wildcard *.h ../*/*.h)
	@mkdir -p $(@D)
	@arm-none-eabi-gcc $(FLAGS) -T$(SCRIPT) $(SOURCES) -lgcc -o $@
	@arm-none-eabi-size $@
