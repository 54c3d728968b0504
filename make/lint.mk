# `make lint` checks formatting, clang-tidy, ruff and mypy; `make format` mends the formatting.
# FILES="a.c b.py" narrows either. clang-tidy repeats only for what changed, and runs in parallel under -j.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
CODE_FOLDERS := $(LIBRARY_FOLDERS) mpi cli bench examples python tests
FILES ?= $(call find_files,$(CODE_FOLDERS),*) $(wildcard *.py)
C_FILES = $(filter %.c %.h %.cpp %.cu %.cuh,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))

.PHONY: lint lint-format lint-tidy lint-python format
lint: lint-format lint-python lint-tidy

lint-format:
	$(Q)$(if $(C_FILES),$(CLANG_FORMAT) --dry-run --Werror $(C_FILES))

lint-python:
	$(Q)$(if $(PYTHON_FILES),ruff check --quiet $(PYTHON_FILES) && ruff format --check $(PYTHON_FILES))
	$(Q)$(if $(TYPED_FILES),mypy $(TYPED_FILES))

format:
	$(Q)$(if $(C_FILES),$(CLANG_FORMAT) -i $(C_FILES))
	$(Q)$(if $(PYTHON_FILES),ruff check --quiet --select I --fix $(PYTHON_FILES) && ruff format $(PYTHON_FILES))

# CUDA files are read as C++ with the emulator's headers, so no toolkit is needed.
TIDY_FLAGS = -I. -Isolver -Impi $(MPI_CPPFLAGS) -Itests/emulation/include -D_GNU_SOURCE -DCGSOLVE_CUDA -DCGSOLVE_EMULATED -fopenmp
TIDY_FLAGS.c := -std=c11
TIDY_FLAGS.cpp := -std=c++17
TIDY_FLAGS.cu := -x c++ -std=c++17 -D__CUDACC__ -DCUDA_LIBRARY_FOLDER='""' -include cuda_runtime.h

# The analyzer follows at most this many states in a function. Its default takes several times as long.
ANALYZER_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000

ifneq ($(filter lint lint-tidy,$(MAKECMDGOALS)),)
lint-tidy: $(patsubst %,$(BUILD)/tidy/%.passed,$(filter %.c %.cpp %.cu,$(FILES)))
-include $(call find_files,$(BUILD)/tidy,*.d)
endif

$(BUILD)/tidy/%.passed: % .clang-tidy
	$(call announce,TIDY)
	$(Q)$(CC) $(TIDY_FLAGS) $(TIDY_FLAGS$(suffix $<)) -MM -MP -MT $@ -MF $(@:.passed=.d) $<
	$(Q)$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) $(TIDY_FLAGS$(suffix $<)) $(ANALYZER_FLAGS)
	$(Q)touch $@
