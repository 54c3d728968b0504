# Benchmarks; docs/benchmarks.md describes them.
#
# BENCH="spmv grid3d"    sections and matrices for the GPU benchmark
# MATRICES=folder        Matrix Market files to add
# BENCH_OUT=folder       where the JSON goes

BENCH_OUT ?= $(BUILD)
BENCH_OBJECTS := $(call objects_of,$(call host_sources,bench) $(call gpu_sources,bench))

.PHONY: bench bench-program bench-gpu bench-python

$(BUILD)/bench: $(BENCH_OBJECTS) $(INTERNAL_LIBRARY)
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(BENCH_OBJECTS) $(INTERNAL_LIBRARY) $(ALL_LIBS)

# tests/unit/bench checks the finite-element systems.
FEM_OBJECTS := $(call objects_of,bench/fem.c bench/tet_mesh.c)
UNIT_OBJECTS += $(FEM_OBJECTS)
$(BUILD)/unit: $(FEM_OBJECTS)

# One after the other even under -j, and the second even if the first fails.
bench: all bench-program
	$(Q)$(MAKE) bench-gpu; gpu=$$?; $(MAKE) bench-python && exit $$gpu

ifeq ($(filter 1,$(CUDA) $(EMULATE)),)
bench-gpu:
	@echo 'The GPU benchmarks are skipped: this build has no CUDA.'
else
bench-program: $(BUILD)/bench $(BUILD)/cgsolve
bench-gpu: $(BUILD)/bench $(BUILD)/cgsolve
	$(Q)$< --json $(BENCH_OUT)/bench.json $(if $(MATRICES),--files $(MATRICES)) $(BENCH)
endif

bench-python: all python-prerequisite
	$(Q)PYTHONPATH=python$${PYTHONPATH:+:$$PYTHONPATH} CGSOLVE_LIBRARY=$(abspath $(BUILD)/libcgsolve.so) \
	    $(PYTHON) -m bench.against_python --program $(BUILD)/cgsolve --json $(BENCH_OUT)/bench-python.json \
	    $(if $(MATRICES),--files $(MATRICES)) $(BENCH_PYTHON)
