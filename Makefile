# A thin front for CMake. docs/contributing.md says what each target does.
BUILD ?= build

.PHONY: all deb demo test test-guest test-sanitized soak fuzz coverage bench lint format docs \
	clean packages

all: | $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja: | packages
	cmake -S . -B $(BUILD) -G Ninja

packages:
	@scripts/install-packages build

deb: all
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

demo: all
	@scripts/demo $(BUILD)/bin/pinion

test: demo
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $$(nproc) -LE guest

# Against a real kernel in QEMU: Linux's own RDMA drivers, and VFIO.
test-guest: all
	@scripts/install-packages guest
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $$(nproc) -L guest

# The library's tests again, with the library itself under sanitizers.
test-sanitized: packages
	scripts/test-sanitized $(BUILD)

# SOAK is the seconds on one machine, and then the number of boots.
SOAK ?= 600 10000
soak: | $(BUILD)/build.ninja
	@cmake --build $(BUILD) --target steady_soak
	$(BUILD)/tests/steady/steady_soak $(SOAK)

coverage: packages
	@scripts/install-packages guest
	@scripts/install-packages coverage
	scripts/coverage $(BUILD)

# libFuzzer on each target of tests/fuzz. FUZZ holds its options; these make a quick run.
FUZZ ?= -seed=1 -runs=5000 -max_total_time=20
fuzz: packages
	scripts/fuzz $(BUILD) $(FUZZ)

# Configured anew, so that it finds the peers that have just been installed.
bench: packages
	@scripts/install-packages bench
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING
	@cmake --build $(BUILD)
	@$(BUILD)/bin/pinion-bench

lint: packages
	@scripts/install-packages lint
	@scripts/install-packages bench
	scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' | xargs clang-format -i

docs:
	scripts/update-exports
	@$(MAKE) --no-print-directory all
	$(BUILD)/bin/pinion rules --markdown >$(BUILD)/rules.md
	scripts/list-routines >$(BUILD)/implemented.md
	cp $(BUILD)/rules.md $(BUILD)/implemented.md docs/

clean:
	rm -rf $(BUILD)
