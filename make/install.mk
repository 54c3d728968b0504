# make install, uninstall    PREFIX (/usr/local) and DESTDIR as usual; docs/library.md lists the files
# make dist                  a source archive in $(DIST_FOLDER)
# make check-install         installs in every way, in a temporary folder, and solves with each
#                            REBUILD_WITH="CUDA=0" sets variables for the one way that compiles everything again

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
INSTALL ?= install
DIST_FOLDER ?= dist

# Programs find the library without LD_LIBRARY_PATH or ldconfig. The loader looks under /usr by itself.
RUN_PATH_FLAG := -Wl,-rpath,$${libdir}
RUN_PATH ?= $(if $(filter /usr,$(PREFIX)),,$(RUN_PATH_FLAG))

.PHONY: install uninstall dist check-install

$(BUILD)/%.pc: make/%.pc.in FORCE
	@mkdir -p $(@D)
	$(Q)sed $(foreach name,PREFIX LIBDIR INCLUDEDIR VERSION RUN_PATH SYSTEM_LIBS, \
	    -e $(call quote,s|@$(name)@|$($(name))|)) -e '/^[a-z]*=/s/ /\\ /g' $< >$@.new && mv -f $@.new $@

# What is installed, always and with MPI. $(1) is called with a source, its place and its mode.
define installed_files
$(call $(1),$(BUILD)/cgsolve,$(BINDIR)/cgsolve,755)
$(call $(1),solver/cgsolve.h,$(INCLUDEDIR)/cgsolve.h,644)
$(call $(1),$(BUILD)/libcgsolve.a,$(LIBDIR)/libcgsolve.a,644)
$(call $(1),$(BUILD)/libcgsolve.so.$(VERSION),$(LIBDIR)/libcgsolve.so.$(VERSION),755)
$(call $(1),$(BUILD)/cgsolve.pc,$(LIBDIR)/pkgconfig/cgsolve.pc,644)
$(call $(1),cli/cgsolve.1,$(DATADIR)/man/man1/cgsolve.1,644)
$(call $(1),cli/cgsolve.bash,$(DATADIR)/bash-completion/completions/cgsolve,644)
endef

define installed_mpi_files
$(call $(1),$(BUILD)/cgsolve-mpi,$(BINDIR)/cgsolve-mpi,755)
$(call $(1),mpi/cgsolve_mpi.h,$(INCLUDEDIR)/cgsolve_mpi.h,644)
$(call $(1),$(BUILD)/libcgsolve_mpi.so.$(VERSION),$(LIBDIR)/libcgsolve_mpi.so.$(VERSION),755)
$(call $(1),$(BUILD)/cgsolve-mpi.pc,$(LIBDIR)/pkgconfig/cgsolve-mpi.pc,644)
$(call $(1),cli/cgsolve.1,$(DATADIR)/man/man1/cgsolve-mpi.1,644)
$(call $(1),cli/cgsolve.bash,$(DATADIR)/bash-completion/completions/cgsolve-mpi,644)
endef

staged = $(call quote,$(DESTDIR)$(1))
install_file = $(INSTALL) -D -m $(3) $(1) $(call staged,$(2))
remove_file = rm -f $(call staged,$(2))

# Takes a library's name and its soname.
define link_library
ln -sf $(1).so.$(VERSION) $(call staged,$(LIBDIR)/$(2))
ln -sf $(2) $(call staged,$(LIBDIR)/$(1).so)
endef

install: program libraries $(BUILD)/cgsolve.pc
	$(call installed_files,install_file)
	$(call link_library,libcgsolve,$(SONAME))
	$(if $(filter 1,$(MPI)),$(call installed_mpi_files,install_file))
	$(if $(filter 1,$(MPI)),$(call link_library,libcgsolve_mpi,$(MPI_SONAME)))

uninstall:
	$(call installed_files,remove_file)
	$(call installed_mpi_files,remove_file)
	rm -f $(foreach name,$(SONAME) libcgsolve.so $(MPI_SONAME) libcgsolve_mpi.so,$(call staged,$(LIBDIR)/$(name)))

DIST_NAME := cgsolve-$(VERSION)
DIST_FILES := $(LIBRARY_FOLDERS) mpi cli python examples tests bench docs make .ci .clang-* .gitignore \
              Makefile LICENSE* MANIFEST.in setup.py *.md *.toml *.ini

dist:
	@mkdir -p $(DIST_FOLDER)
	tar -czf $(DIST_FOLDER)/$(DIST_NAME).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
	    --exclude=__pycache__ --exclude='*.egg-info' --transform='s|^|$(DIST_NAME)/|S' $(wildcard $(DIST_FILES))

check-install: program libraries
	+$(Q)MAKE=$(call quote,$(MAKE)) CC=$(call quote,$(CC)) PYTHON=$(call quote,$(PYTHON)) \
	    MPICC=$(call quote,$(if $(filter 1,$(MPI)),$(MPICC))) \
	    CGSOLVE_BUILD=$(abspath $(BUILD)) sh tests/install/check.sh
