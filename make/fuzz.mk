# make fuzz          runs each parser's libFuzzer target under ASan and UBSan; -j runs them side by side
# make fuzz-matrix_market   runs one
# FUZZ_SECONDS=600   for each

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_PARSERS := matrix_market headerless harwell_boeing npy npz petsc_binary petsc_text hypre mat_integrity wrappers
FUZZ_FOLDER := $(BUILD)/fuzz

FUZZ_SOURCES := $(call host_sources,matrices/io matrices/generators) \
                $(addprefix matrices/,csr.c dense.c generate.c mmio.c part.c rows.c triplets.c values.c) \
                $(addprefix runtime/ranks/,ranks.c agreement.c) \
                $(addprefix runtime/,error.c memory.c cgroup.c system_file.c clock.c crowding.c threads.c thread_trial.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%=$(FUZZ_FOLDER)/objects/%.o)
FUZZ_FLAGS := $(filter-out -DCGSOLVE_CUDA,$(ALL_CPPFLAGS)) -O1 -g -fopenmp -fsanitize=address,undefined \
              -fno-sanitize-recover=all -Wno-pass-failed
FUZZ_OPTIONS := -max_len=8192 -timeout=20 -malloc_limit_mb=512 -print_final_stats=1

$(FUZZ_FOLDER)/objects/%.o: % | fuzz-prerequisite
	$(call announce,FUZZ)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -std=$(if $(filter %.cpp,$<),c++17,c11) -MMD -MP -c $< -o $@

$(FUZZ_PARSERS:%=$(FUZZ_FOLDER)/%): $(FUZZ_FOLDER)/%: tests/fuzz/target.c $(FUZZ_OBJECTS)
	$(call announce,LINK,$@)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -DFUZZED=$* -o $@ $^ -lz -lm -ldl

-include $(call find_files,$(FUZZ_FOLDER)/objects,*.d)

.PHONY: fuzz fuzz-seeds fuzz-prerequisite $(FUZZ_PARSERS:%=fuzz-%)

fuzz: $(FUZZ_PARSERS:%=fuzz-%)

$(FUZZ_PARSERS:%=fuzz-%): fuzz-%: $(FUZZ_FOLDER)/% fuzz-seeds
	$< $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$<- $(FUZZ_FOLDER)/corpus/$*

fuzz-seeds: python-prerequisite
	$(Q)$(PYTHON) tests/fuzz/seeds.py $(FUZZ_FOLDER)/corpus

fuzz-prerequisite:
	@echo '#include <omp.h>' | $(FUZZ_CC) -fopenmp -fsanitize=fuzzer -shared -x c -o /dev/null - 2>/dev/null || \
	    { echo 'make fuzz needs the packages clang, libclang-rt-dev and libomp-dev.' >&2; exit 1; }
