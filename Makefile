# The front door to the CMake build. Each target first installs the packages that it lacks.
#
#   make          build/bin/loopscope and the workloads
#   make demo     profile k-means and show its loops
#   make install  into PREFIX, by default /usr/local; DESTDIR is honoured
#   make deb      build/loopscope_VERSION_ARCH.deb
#   make tarball  build/loopscope-VERSION-linux-ARCH.tar.gz, which runs wherever it is unpacked
#   make test     run the tests; PYTEST_FLAGS='-k loops' picks some
#   make test-slurm  only those that run jobs under a private Slurm
#   make test-aarch64  only those that record in aarch64 kernels under qemu
#   make bench    run the benchmarks; BENCH='kmeans haccmk' picks some
#   make fuzz     run each fuzz target for a minute; FUZZ='profiler-elf 600' picks one, and seconds
#   make lint     run the format check, the linters and the module-order check
#   make clean    remove build/

BUILD = build
PREFIX = /usr/local
CMAKE_FLAGS =
PYTEST_FLAGS =
BENCH =
FUZZ = all 60
JOBS = $(shell nproc)

# The python3 on PATH may be a private one that does not see the distribution's packages.
PYTHON = $(shell for python in /usr/bin/python3 python3; do \
	$$python -c 'import pytest' 2>/dev/null && break; done; echo $$python)

TREE = $(BUILD)
CONFIGURE = cmake -S . -B "$(TREE)" --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF \
	$(PACKAGE_FLAGS) $(CMAKE_FLAGS)
# The inner build is no part of this make: it has its own jobs and none of our variables.
COMPILE = MAKEFLAGS= MAKELEVEL= cmake --build "$(TREE)" --parallel $(JOBS)

.PHONY: all demo install deb tarball test-build test test-slurm test-aarch64 bench \
	fuzz fuzz-packages lint clean
# The targets share one build folder, and most of them measure time.
.NOTPARALLEL:

all:
	@scripts/install-packages build
	@$(CONFIGURE)
	@$(COMPILE)

demo: all
	@scripts/demo "$(BUILD)"

# Not every shell expands the ~ of PREFIX=~/.local.
install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX:~/%=$(HOME)/%)"

# The two share their object files. Libraries of an MPI cannot be carried to another machine.
deb: PACKAGE_FLAGS = -DLOOPSCOPE_MPI=ON
tarball: PACKAGE_FLAGS = -DLOOPSCOPE_MPI=OFF
deb tarball: TREE = $(BUILD)/package
deb tarball:
	@scripts/install-packages build
	@$(CONFIGURE) -DLOOPSCOPE_PACKAGE=$@
	@$(COMPILE)
	@packaging/$@/pack "$(TREE)" "$(BUILD)"

# A target of its own, or make would look for PYTHON before pytest is installed.
test-build:
	@scripts/install-packages build test
	@$(CONFIGURE) -DLOOPSCOPE_TESTS=ON
	@$(COMPILE)

test: test-build
	LOOPSCOPE_BUILD="$(BUILD)" $(PYTHON) -m pytest $(PYTEST_FLAGS)

# Where no private Slurm can run, `test` skips these and this fails.
test-slurm: test-build
	LOOPSCOPE_NEEDS_SLURM=1 LOOPSCOPE_BUILD="$(BUILD)" $(PYTHON) -m pytest tests/test_slurm.py \
		$(PYTEST_FLAGS)

test-aarch64: test-build
	LOOPSCOPE_BUILD="$(BUILD)" $(PYTHON) -m pytest tests/test_aarch64.py $(PYTEST_FLAGS)

# Suites drop root, and an ordinary user may be unable to read a private Python's modules.
bench: all
	@scripts/install-packages bench
	LOOPSCOPE_BUILD="$(BUILD)" PATH="/usr/bin:$$PATH" python3 bench/run.py $(BENCH)

fuzz: fuzz-packages
	LOOPSCOPE_BUILD="$(BUILD)" $(PYTHON) tests/fuzzing.py $(FUZZ)

fuzz-packages:
	@scripts/install-packages build test

lint:
	@scripts/install-packages build lint
	@scripts/lint "$(BUILD)/lint"

clean:
	rm -rf build
