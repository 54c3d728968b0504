# The programs that tests/library runs.

EXAMPLE_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

# As a user would build them: with the public header alone, and the shared library.
$(BUILD)/examples/%: examples/%.c solver/cgsolve.h $(BUILD)/libcgsolve.so
	$(call announce,CC  )
	$(Q)$(CC) -std=c99 -pedantic -Isolver $(WARNINGS) $(CFLAGS) $(ALL_LDFLAGS) -o $@ $< \
	    -L$(BUILD) -Wl,-rpath,'$$ORIGIN/..' -lcgsolve -lm

# A binary of its own, because the linker sends all of its allocations through tests/allocations/ledger.c.
ALLOCATION_OBJECTS := $(call objects_of,$(wildcard tests/allocations/*.c) tests/unit/main.c tests/unit/solver/api/api_system.c \
                                        tests/unit/matrices/shuffled_mesh.c)
WRAPPED := host_alloc host_zeroed host_aligned host_resize free \
           device_alloc device_zeroed device_uploaded device_free device_pinned_alloc device_pinned_free

$(BUILD)/allocations: $(ALLOCATION_OBJECTS) $(INTERNAL_LIBRARY)
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(ALL_LIBS)

.PHONY: library-tests
library-tests: $(EXAMPLE_PROGRAMS) $(BUILD)/allocations
test: library-tests

# The emulator takes minutes over the rest, which `make EMULATE=1 library-tests` builds too.
ifeq ($(EMULATE)$(UNIT)$(ONLY),1)
.PHONY: emulated-allocations
test-emulated: emulated-allocations
emulated-allocations: $(BUILD)/allocations
	$(Q)$< --gpu every_method every_engine products one_triangle renumbering with_jacobi callbacks
endif
