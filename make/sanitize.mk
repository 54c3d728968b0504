# `make sanitize-gpu` runs the GPU's unit tests under NVIDIA's compute-sanitizer, and fails on any finding.
# TOOLS and ONLY narrow it. Tests named provoked_* are left out: they make a CUDA call fail on purpose.

COMPUTE_SANITIZER ?= $(firstword $(wildcard $(dir $(NVCC))compute-sanitizer) compute-sanitizer)
TOOLS ?= memcheck racecheck initcheck
# racecheck takes milliseconds for each launch, and the libraries' kernels are not ours to mend. It looks only at
# shared memory, which a LOOP can't use; their mangled names have _kernell.
RACECHECK_FLAGS := --kernel-name-exclude kns=_kernell --kernel-name-exclude kns=cublas --kernel-name-exclude kns=cusparse

.PHONY: sanitize-gpu
sanitize-gpu: unit
	$(Q)failed=; for tool in $(TOOLS); do \
	    echo "compute-sanitizer --tool $$tool"; \
	    $(COMPUTE_SANITIZER) --tool $$tool --error-exitcode 1 --print-limit 20 \
	        $$(test $$tool != racecheck || echo $(RACECHECK_FLAGS)) \
	        $(BUILD)/unit --gpu -provoked_ $(ONLY) || failed="$$failed $$tool"; \
	done; \
	test -z "$$failed" || { echo "Failed under:$$failed" >&2; exit 1; }
