# Builds the core as WebAssembly, and one page that holds it. `make serve` offers that page on loopback.
BUILD ?= ../../build
CLANG ?= clang-19
PYTHON ?= python3
PORT ?= 8000

UBM := ../../pycodec/data/default.ubm
SOURCES := bridge.c $(wildcard ../core/*.c)
# With bulk memory, memcpy and memset are instructions, so nothing needs a C library.
FLAGS := --target=wasm32 -mbulk-memory -std=c99 -O2 -ffreestanding -I../include -I../core -I../arm \
	-Wall -Wextra -Wshadow -Wconversion
# With the stack first, an overflow traps instead of overwriting data.
LINK := -nostdlib -Wl,--no-entry,--stack-first,--strip-all

.PHONY: serve

$(BUILD)/web/index.html: bundle.py $(BUILD)/gmmc.wasm $(UBM) $(wildcard page/*)
	@mkdir -p $(@D)
	@$(PYTHON) bundle.py $(BUILD)/gmmc.wasm $(UBM) $@

$(BUILD)/gmmc.wasm: $(SOURCES) $(wildcard ../include/*.h ../core/*.h ../arm/*.h)
	@mkdir -p $(@D)
	@$(CLANG) $(FLAGS) $(CFLAGS) $(LINK) $(SOURCES) -o $@

serve: $(BUILD)/web/index.html
	@$(PYTHON) serve.py $(<D) $(PORT)
