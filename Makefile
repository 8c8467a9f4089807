# The everyday commands. CMake does the building.
PREFIX ?= /usr/local
# Some tests mostly wait.
JOBS ?= $(shell expr $$(nproc) + 1)
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING

.PHONY: all demo test test-real lint format bench sweep fuzz install package clean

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
	@$(CONFIGURE) -B build -DGRAFT_TESTS=ON
	@cmake --build build --target all test-programs
	ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error --label-exclude long

test-real:
	@scripts/install-packages build test real
	@$(CONFIGURE) -B build -DGRAFT_TESTS=ON
	@cmake --build build --target all test-programs
	GRAFT_FULL_MATRIX=1 ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error --label-regex real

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
	@$(MAKE) --no-print-directory all
	@scripts/package build build

clean:
	rm -rf build
