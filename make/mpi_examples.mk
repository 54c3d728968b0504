# examples/mpi, built as a user would: with the public headers alone, and the shared libraries.

ifeq ($(MPI),1)
$(BUILD)/examples/mpi/%: examples/mpi/%.c mpi/cgsolve_mpi.h $(BUILD)/libcgsolve_mpi.so
	$(call announce,CC  )
	$(Q)$(CC) -std=c99 -Impi $(MPI_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(ALL_LDFLAGS) -o $@ $< \
	    -L$(BUILD) -Wl,-rpath,'$$ORIGIN/../..' -lcgsolve_mpi -lcgsolve $(MPI_LIBS)

test: $(patsubst %.c,$(BUILD)/%,$(wildcard examples/mpi/*.c))
endif
