PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS ?= test
C_FILES := $(shell find csrc tests bench -name '*.[ch]')
HOST_FLAGS := -Icsrc/include -Icsrc/core -Icsrc/arm -DGMMC_MAX_DIMENSIONS=128 -DGMMC_MAX_WINDOW=512 -DGMMC_FAST_CRC

.PHONY: demo device-demo lock-demo web-demo test lint bench

demo: $(VENV)/built
	$(BIN)/pycodec demo

device-demo: $(VENV)/built
	$(MAKE) -C csrc/firmware
	$(BIN)/python csrc/firmware/demo.py build/firmware.elf

lock-demo: $(VENV)/built
	$(MAKE) -C csrc/firmware/lock
	$(BIN)/python csrc/firmware/lock/demo.py build/lock.elf

web-demo:
	$(MAKE) -C csrc/web serve

test: $(VENV)/with-$(EXTRAS)
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(CC) -fsyntax-only -std=c99 -Wall -Wextra -Wshadow -Wconversion -Werror $(HOST_FLAGS) csrc/core/*.c csrc/host/*.c

# One run for each SIMD kernel that this CPU has, since a peer can be held to AVX2 only from its start.
bench: $(VENV)/with-test $(VENV)/with-resemblyzer
	for kernel in $$($(BIN)/python -c 'from pycodec import native; print(*[*native.kernels()][:-1] or ["scalar"])'); do \
	    PYCODEC_KERNEL=$$kernel $(BIN)/pytest bench/speed --benchmark-quiet $(PYTEST_FLAGS) || exit; \
	done

# It asks for webrtcvad and typing, which are out of date. The peers extra has what it needs.
$(VENV)/with-resemblyzer: $(VENV)/with-peers
	$(BIN)/pip install --quiet --no-deps resemblyzer==0.1.4
	touch $@

# A failed venv, as on Debian without python3-venv, leaves python behind but no pip.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py csrc/binding.py $(wildcard csrc/*/*.[ch]) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/with-%: $(VENV)/built
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
