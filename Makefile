# make             the program (./cgsolve) and the libraries (in $(BUILD))
#                  where there is an mpicc, also ./cgsolve-mpi; see make/mpi.mk
# make demo        solves an example
# make test        every test; docs/development.md lists the other targets
#
# CUDA=0           leaves the GPU out (the default where there is no nvcc)
# CUDA_ARCH=90     compiles for these architectures only, which is quicker
# SANITIZE=1       AddressSanitizer and UndefinedBehaviorSanitizer
# WERROR=1         warnings are errors
# BUILD=folder     where everything but ./cgsolve goes

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

VERSION := $(shell sed -n 's/.*define CGSOLVE_VERSION "\(.*\)"/\1/p' solver/cgsolve.h)
SONAME := libcgsolve.so.0

PYTHON ?= python3
OBJCOPY ?= objcopy
# Line numbers, for backtraces and profilers. Tracking variables too would slow the build.
CFLAGS ?= -O2 -g1
CXXFLAGS ?= -O2 -g1
# Before CUDA 12.2, ptxas crashes on the resident kernel's line numbers.
NVCCFLAGS ?= -O2 $(if $(filter 12.0 12.1,$(CUDA_RELEASE)),,-lineinfo)
BUILD ?= build$(if $(filter 1,$(EMULATE)),/emulated)$(if $(filter 1,$(SANITIZE)),/sanitize)

ifndef NVCC
NVCC := $(firstword $(wildcard $(CUDA_HOME:%=%/bin/nvcc)) $(shell command -v nvcc) \
                    $(wildcard /usr/local/cuda/bin/nvcc))
endif
# Without a C++ compiler, numbers are read and written more slowly, and nvcc can't work.
HAS_CXX := $(shell $(CXX) -x c++ -E /dev/null >/dev/null 2>&1 && echo yes)
CUDA ?= $(if $(and $(NVCC),$(HAS_CXX)),1,0)
CUDA_ARCH ?= 75 80 90

# V=1 shows the commands.
Q := $(if $(filter 1,$(V)),,@)
announce = @mkdir -p $(@D)$(if $(Q), && echo '  $(1)  $(or $(2),$<)')

# Sources

find_files = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
host_sources = $(call find_files,$(1),*.c) $(if $(HAS_CXX),$(call find_files,$(1),*.cpp))
gpu_sources = $(if $(filter 1,$(CUDA) $(EMULATE)),$(call find_files,$(1),*.cu) $(call find_files,$(1),*_loops.h))

LIBRARY_FOLDERS := runtime matrices spmv precond solver
LIBRARY_SOURCES := $(call host_sources,$(LIBRARY_FOLDERS)) $(call gpu_sources,$(LIBRARY_FOLDERS))
PROGRAM_SOURCES := $(filter-out cli/peers/mpi.c,$(call host_sources,cli))

# UNIT="device ilu" builds only test_device.* and test_ilu.* into the unit tests.
UNIT_SOURCES := $(call host_sources,tests/unit) $(call gpu_sources,tests/unit)
ifdef UNIT
UNIT_SOURCES := $(filter-out $(call find_files,tests/unit,test_*),$(UNIT_SOURCES)) \
                $(filter $(foreach name,$(UNIT),%/test_$(name).c %/test_$(name).cu),$(UNIT_SOURCES))
endif

# Flags. Contraction is off so that results don't depend on the host's compiler or instruction set.

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral $(if $(filter 1,$(WERROR)),-Werror)
CODE_FLAGS := -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -fopenmp -ffunction-sections
SANITIZERS := $(if $(filter 1,$(SANITIZE)),-fsanitize=address -fsanitize=undefined \
                                           -fno-sanitize-recover=all -fno-omit-frame-pointer)
ALL_CPPFLAGS := -I. -D_GNU_SOURCE $(if $(filter 1,$(CUDA) $(EMULATE)),-DCGSOLVE_CUDA) \
                $(if $(HAS_CXX),,-DCGSOLVE_NO_CXX) $(CPPFLAGS)
ALL_CFLAGS := -std=c11 $(CODE_FLAGS) $(WARNINGS) -Wstrict-prototypes $(SANITIZERS) $(CFLAGS)
# g++'s unique symbols would stay exported from the static library.
CXX_CODE_FLAGS := $(CODE_FLAGS) $(shell $(CXX) -fno-gnu-unique -x c++ -E /dev/null >/dev/null 2>&1 && echo -fno-gnu-unique)
ALL_CXXFLAGS := -std=c++17 $(CXX_CODE_FLAGS) $(WARNINGS) $(SANITIZERS) $(CXXFLAGS)
ALL_LDFLAGS := -Wl,--gc-sections -Wl,--as-needed $(SANITIZERS) $(LDFLAGS)

# What a user of libcgsolve.a links too. Linking raw objects takes ALL_LIBS.
SYSTEM_LIBS := -fopenmp -lz $(if $(HAS_CXX),-lstdc++) -lm -ldl -lrt -lpthread
ALL_LIBS = $(CUDA_RUNTIME) $(SYSTEM_LIBS) $(LDLIBS)

ifeq ($(EMULATE),1)
include tests/emulation/compile.mk
else ifeq ($(CUDA),1)
CUDA_RELEASE := $(shell $(or $(NVCC),false) --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p')
# nvcc's dry run names its library folders, wherever the toolkit is installed.
CUDA_FOLDERS := $(patsubst -L%,%,$(filter -L%,$(subst ",,$(shell $(or $(NVCC),false) --dryrun -x cu -c /dev/null 2>&1 | grep LIBRARIES=))))
CUDA_RUNTIME := $(abspath $(firstword $(realpath $(CUDA_FOLDERS:%=%/libcudart_static.a) \
                                                 $(shell $(CC) -print-file-name=libcudart_static.a))))
# Machine code for each architecture, and PTX of the last for cards that came later.
cuda_targets = $(foreach arch,$(1),-gencode arch=compute_$(arch),code=sm_$(arch)) \
               -gencode arch=compute_$(lastword $(CUDA_ARCH)),code=compute_$(lastword $(CUDA_ARCH))
# sm_90a runs on the same cards as sm_90, and keeps what suits only those out of the PTX. That takes another pass,
# which is spared where a file doesn't lead to the one header with such code.
needs_90a = $(filter runtime/ordered_sums.cuh,$(shell $(CXX) -x c++ -I. -D__CUDACC__ -MM -MG $(1)))
targets_for = $(call cuda_targets,$(if $(call needs_90a,$(1)),$(CUDA_ARCH:90=90a),$(CUDA_ARCH)))
GPU_COMPILE := $(NVCC) -std=c++17 $(ALL_CPPFLAGS) -DCUDA_LIBRARY_FOLDER='"$(dir $(CUDA_RUNTIME))"' \
               $(addprefix -Xcompiler=,$(CXX_CODE_FLAGS) -Wall -Wextra) \
               $(if $(filter 1,$(WERROR)),-Werror all-warnings -Xcompiler=-Werror) $(NVCCFLAGS)
endif

# Each set of flags has its own folder of objects, so changing flags rebuilds, and changing back is free.

quote = '$(subst ','\'',$(1))'
checksum = $(firstword $(shell echo $(call quote,$(1)) | cksum))
HOST_FOLDER := $(BUILD)/host-$(call checksum,$(CC) $(CXX) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_CXXFLAGS))
GPU_FOLDER := $(BUILD)/gpu-$(call checksum,$(GPU_COMPILE) $(CUDA_ARCH))

objects_of = $(patsubst %,$(HOST_FOLDER)/%.o,$(filter %.c %.cpp,$(1))) \
             $(patsubst %,$(GPU_FOLDER)/%.o,$(filter %.cu,$(1))) \
             $(patsubst %,$(GPU_FOLDER)/%loops.o,$(sort $(dir $(filter %.h,$(1)))))
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_SOURCES))
PROGRAM_OBJECTS := $(call objects_of,$(PROGRAM_SOURCES))
UNIT_OBJECTS := $(call objects_of,$(UNIT_SOURCES))

$(HOST_FOLDER)/%.c.o: %.c | prerequisites
	$(call announce,CC  )
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(HOST_FOLDER)/%.cpp.o: %.cpp | prerequisites
	$(call announce,C++ )
	$(Q)$(CXX) $(ALL_CPPFLAGS) $(ALL_CXXFLAGS) -MMD -MP -c $< -o $@

$(GPU_FOLDER)/%.cu.o: %.cu | prerequisites
	$(call announce,CUDA)
	$(Q)$(GPU_COMPILE) $(call targets_for,$<) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

# Writes a line for each of the words, but only if the file would change.
print_lines = printf '$(or $(2),%s)\n' $(foreach word,$(1),$(call quote,$(word)))
record = @mkdir -p $(@D); $(call print_lines,$(1),$(2)) | cmp -s - $@ || $(call print_lines,$(1),$(2)) >$@

# A folder's loops are compiled together, since nvcc takes longer to start than they do.
INCLUDE_LINE := \#include "%s"
$(GPU_FOLDER)/%/loops.cu: FORCE
	$(call record,$(sort $(wildcard $*/*_loops.h)),$(INCLUDE_LINE))

$(GPU_FOLDER)/%/loops.o: $(GPU_FOLDER)/%/loops.cu | prerequisites
	$(call announce,CUDA,$*/*_loops.h)
	$(Q)$(GPU_COMPILE) $(call targets_for,$<) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

-include $(call find_files,$(HOST_FOLDER) $(GPU_FOLDER),*.d)

# Linking. A .inputs file relinks after a source is removed.

$(BUILD)/library.inputs: FORCE
	$(call record,$(LIBRARY_OBJECTS) $(PROGRAM_OBJECTS) $(ALL_LDFLAGS) $(ALL_LIBS))

$(BUILD)/unit.inputs: FORCE
	$(call record,$(UNIT_OBJECTS) $(UNIT_LDFLAGS))

# Every name visible, for tests and benchmarks.
INTERNAL_LIBRARY := $(BUILD)/libinternal.a
$(INTERNAL_LIBRARY): $(LIBRARY_OBJECTS) $(BUILD)/library.inputs
	$(Q)rm -f $@ && $(AR) qcsT $@ $(LIBRARY_OBJECTS)

# One object with the CUDA runtime inside and only the public names left, so nothing clashes with a user's.
$(BUILD)/libcgsolve.o: $(LIBRARY_OBJECTS) $(BUILD)/library.inputs
	$(Q)$(LD) -r -d --force-group-allocation -o $@ $(LIBRARY_OBJECTS) $(CUDA_RUNTIME)
	$(Q)$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='cgsolve_*' $@

$(BUILD)/libcgsolve.a: $(BUILD)/libcgsolve.o
	$(call announce,AR  ,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/libcgsolve.so.$(VERSION): $(BUILD)/libcgsolve.o make/exports.map
	$(call announce,LINK,$@)
	$(Q)$(CC) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=make/exports.map $(ALL_LDFLAGS) \
	    -o $@ $< $(SYSTEM_LIBS) $(LDLIBS)

$(BUILD)/libcgsolve.so: $(BUILD)/libcgsolve.so.$(VERSION)
	$(Q)ln -sf $(<F) $(BUILD)/$(SONAME) && ln -sf $(SONAME) $@

$(BUILD)/cgsolve: $(PROGRAM_OBJECTS) $(BUILD)/libcgsolve.a
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $^ $(SYSTEM_LIBS) $(LDLIBS)

$(BUILD)/unit: $(UNIT_OBJECTS) $(INTERNAL_LIBRARY) $(BUILD)/unit.inputs
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) $(UNIT_LDFLAGS) -o $@ $(UNIT_OBJECTS) $(INTERNAL_LIBRARY) $(ALL_LIBS)

cgsolve: $(BUILD)/cgsolve FORCE
	$(Q)cmp -s $< $@ || { rm -f $@ && cp $< $@; }

# Targets

.PHONY: all program libraries gpu-objects unit demo test test-unit prerequisites python-prerequisite clean FORCE

all: $(if $(filter 1,$(EMULATE) $(SANITIZE)),program,cgsolve) libraries
program: $(BUILD)/cgsolve
libraries: $(BUILD)/libcgsolve.a $(BUILD)/libcgsolve.so
gpu-objects: $(call objects_of,$(call gpu_sources,$(LIBRARY_FOLDERS) bench))
unit: $(BUILD)/unit

demo: cgsolve
	./cgsolve matrices/examples/poisson2d.mtx matrices/examples/poisson2d_b.mtx --plot

# ONLY="csr /gpu" runs the tests whose names contain one of these words; FOLDERS="unit cli" only
# those folders of tests/, and WITHOUT=ranks all but those.
RUN_TESTS = CGSOLVE=$(abspath $(BUILD)/cgsolve) CGSOLVE_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py
test: all unit python-prerequisite
	$(Q)$(RUN_TESTS) $(FOLDERS:%=--folder %) $(WITHOUT:%=--without %) $(ONLY)

test-unit: unit
	$(Q)OMP_WAIT_POLICY=passive $(BUILD)/unit $(ONLY)

prerequisites:
ifneq ($(filter 7.% 8.% 9.% 10.% 11.%,$(CUDA_RELEASE)),)
	@echo 'The GPU needs CUDA 12.0 or later (package cuda-toolkit), but $(NVCC) is from CUDA $(CUDA_RELEASE).' \
	    'Set NVCC=/path/to/nvcc, or CUDA=0.' >&2; exit 1
endif
ifeq ($(CUDA)$(filter 1,$(EMULATE))$(and $(NVCC),$(CUDA_RUNTIME)),1)
	@echo 'CUDA=1 needs the CUDA toolkit (package cuda-toolkit) and g++. Set NVCC=/path/to/nvcc, or CUDA=0.' >&2; exit 1
endif
	@CC=$(call quote,$(CC)) CXX=$(call quote,$(CXX)) CPPFLAGS=$(call quote,$(CPPFLAGS)) \
	    sh make/prerequisites.sh c zlib $(if $(filter 1,$(CUDA) $(EMULATE)),c++)
ifeq ($(origin CUDA)$(HAS_CXX)$(if $(NVCC),+nvcc),file+nvcc)
	@echo 'Building without the GPU: nvcc needs the package g++.' >&2
endif

python-prerequisite:
	@PYTHON=$(call quote,$(PYTHON)) sh make/prerequisites.sh python

clean:
	rm -rf $(BUILD) cgsolve cgsolve-mpi

include $(sort $(wildcard make/*.mk))
