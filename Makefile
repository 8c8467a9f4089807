# The everyday commands, which docs/installing.md and docs/testing.md describe. CMake does the building.
PREFIX ?= /usr/local
# Some tests mostly wait, so one more runs at a time than there are cores.
JOBS ?= $(shell expr $$(nproc) + 1)
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING
BUILD_TESTS = $(CONFIGURE) -B build -DGRAFT_TESTS=ON && cmake --build build --target all test-programs
CTEST = ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: all demo test test-slow test-hard test-real test-systems lint format bench sweep fuzz install package clean

all:
	@scripts/install-packages --check build
	@test -f build/build.ninja || $(CONFIGURE) -B build
	@cmake --build build

demo:
	@scripts/install-packages build demo
	@$(MAKE) --no-print-directory all
	@scripts/demo

test:
	@scripts/install-packages build test
	@$(BUILD_TESTS)
	$(CTEST) --label-exclude long

test-slow:
	@scripts/install-packages build test
	@$(BUILD_TESTS)
	$(CTEST) --label-regex slow

test-hard:
	@scripts/install-packages build test
	@$(BUILD_TESTS)
	GRAFT_FULL_MATRIX=1 $(CTEST) --tests-regex '^hard/'

test-real:
	@scripts/install-packages build test real
	@scripts/install-conda-packages real
	@$(BUILD_TESTS)
	GRAFT_FULL_MATRIX=1 $(CTEST) --label-regex real

test-systems:
	@scripts/install-packages build test systems
	@scripts/make-systems
	@$(CONFIGURE) -B build -DGRAFT_TESTS=ON && cmake --build build
	$(CTEST) --label-regex systems

lint:
	@scripts/install-packages build test lint
	@scripts/lint

format:
	@scripts/lint --fix

bench:
	@scripts/install-packages build bench
	@$(MAKE) --no-print-directory all
	@bench/run $(ONLY)

sweep:
	@scripts/install-packages build sweep
	@$(MAKE) --no-print-directory all
	@scripts/sweep

fuzz:
	@scripts/install-packages build test
	@scripts/fuzz

install: all
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

package:
	@scripts/install-packages build package
	@rm -f build/graft_*.deb build/libgraft*.deb
	@scripts/package build build
	@echo 'To install them: sudo apt install ./build/*.deb'

clean:
	rm -rf build
