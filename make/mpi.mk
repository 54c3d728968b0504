# Where there is an mpicc, `make` also builds ./cgsolve-mpi and libcgsolve_mpi.
# MPICC=name picks another, and MPI=0 leaves it out.

MPICC ?= mpicc
ifndef MPI
MPI := $(if $(shell command -v $(firstword $(MPICC))),1,0)
endif
COMMA := ,
MPI_SONAME := libcgsolve_mpi.so.0

ifeq ($(MPI),1)
# Open MPI and MPICH both show their command. With its flags, our own compiler builds the few files that need MPI.
MPI_COMMAND := $(shell $(MPICC) -show)
MPI_CPPFLAGS := -Isolver $(patsubst -I%,-isystem %,$(filter -I% -D%,$(MPI_COMMAND)))
MPI_LIBS := $(filter -L% -l% -Wl% -pthread,$(MPI_COMMAND))
MPI_FOLDER := $(BUILD)/mpi-$(call checksum,$(HOST_FOLDER) $(MPI_COMMAND))

mpi_objects_of = $(patsubst %,$(MPI_FOLDER)/%.o,$(1))
MPI_OBJECTS := $(call mpi_objects_of,$(wildcard mpi/*.c))

$(MPI_FOLDER)/%.c.o: %.c | prerequisites
	$(call announce,CC  )
	$(Q)$(CC) $(ALL_CPPFLAGS) $(MPI_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

-include $(call find_files,$(MPI_FOLDER),*.d)

$(BUILD)/mpi.inputs: FORCE
	$(call record,$(MPI_OBJECTS) $(MPI_LIBS))

$(BUILD)/libcgsolve_mpi.so.$(VERSION): $(MPI_OBJECTS) $(BUILD)/libcgsolve.so $(BUILD)/mpi.inputs
	$(call announce,LINK,$@)
	$(Q)$(CC) -shared -Wl,-soname,$(MPI_SONAME) -Wl,-rpath,'$$ORIGIN' $(ALL_LDFLAGS) -o $@ $(MPI_OBJECTS) \
	    -L$(BUILD) -lcgsolve $(MPI_LIBS)

$(BUILD)/libcgsolve_mpi.so: $(BUILD)/libcgsolve_mpi.so.$(VERSION)
	$(Q)ln -sf $(<F) $(BUILD)/$(MPI_SONAME) && ln -sf $(MPI_SONAME) $@

libraries: $(BUILD)/libcgsolve_mpi.so

# The plain program's objects, but for one.
MPI_PROGRAM_OBJECTS := $(filter-out $(call objects_of,cli/peers/alone.c),$(PROGRAM_OBJECTS)) \
                       $(call mpi_objects_of,cli/peers/mpi.c) $(MPI_OBJECTS)

$(BUILD)/cgsolve-mpi: $(MPI_PROGRAM_OBJECTS) $(BUILD)/libcgsolve.a $(BUILD)/mpi.inputs
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o %.a,$^) $(SYSTEM_LIBS) $(MPI_LIBS) $(LDLIBS)

cgsolve-mpi: $(BUILD)/cgsolve-mpi FORCE
	$(Q)cmp -s $< $@ || { rm -f $@ && cp $< $@; }

all: $(if $(filter 1,$(EMULATE) $(SANITIZE)),$(BUILD)/cgsolve-mpi,cgsolve-mpi)
install check-install: $(BUILD)/cgsolve-mpi
install: $(BUILD)/cgsolve-mpi.pc

# The tests that run on several ranks. tests/ranks/test_ranks.py starts them. The parsers' tests lend their samples.
RANKS_TEST_OBJECTS := $(call mpi_objects_of,$(wildcard tests/ranks/*.c)) $(call objects_of,tests/allocations/ledger.c) \
                      $(call objects_of,$(patsubst %,tests/unit/matrices/io/test_%.c,matrix_market petsc read_tables complex_files)) \
                      $(filter-out $(call objects_of,$(call find_files,tests/unit,test_*)),$(UNIT_OBJECTS))

$(BUILD)/unit-ranks: $(RANKS_TEST_OBJECTS) $(MPI_OBJECTS) $(INTERNAL_LIBRARY) $(BUILD)/mpi.inputs
	$(call announce,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) $(patsubst %,-Wl$(COMMA)--wrap=%,test_fail $(WRAPPED)) -o $@ $(filter %.o %.a,$^) $(ALL_LIBS) $(MPI_LIBS)

.PHONY: unit-ranks
unit-ranks: $(BUILD)/unit-ranks
test: unit-ranks
else
cgsolve-mpi: FORCE
	@echo 'cgsolve-mpi needs mpicc (package libopenmpi-dev or libmpich-dev). Set MPICC=/path/to/mpicc.' >&2; exit 1
endif
