# make install      the command, the libraries and what goes with them, under DESTDIR and PREFIX
# make uninstall    removes them, given the same variables
# make dist         build/profvtab-VERSION.tar.gz
# make deb          build/profvtab_VERSION_ARCH.deb
# make wheel        builds build/profvtab-VERSION-*.whl, for Python
# make npm-package  builds build/profvtab-VERSION.tgz, for Node
# make deps-portable installs patchelf, with which those two carry the libraries that they need

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

PACKAGING := ext/packaging
QUERIES := $(wildcard sql/*.sql)
QUERY_DIR = $(DATADIR)/profvtab/sql
LOADED_NAME := $(notdir $(LIBRARY))

# Make leaves a ~ alone, and so does a shell such as dash or zsh in PREFIX=~/.local.
ifeq ($(patsubst ~/%,~,$(PREFIX)),~)
override PREFIX := $(HOME)$(PREFIX:~%=%)
endif
CHECK_PREFIX = case "$(PREFIX)/" in /*) ;; \
    *) echo "PREFIX is a relative path; give an absolute one" >&2; exit 1 ;; esac

.PHONY: install uninstall dist deb

# ldconfig passes over a file whose name does not start with "lib", but lists libprofvtab.so under
# its SONAME. The link serves LD_LIBRARY_PATH, and loaders that have no cache.
install: all
	@$(CHECK_PREFIX)
	$(QUIET)umask 022 && mkdir -p "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(BINDIR)" \
	    "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(QUERY_DIR)" "$(DESTDIR)$(MANDIR)/man1"
	$(QUIET)install -m 755 $(COMMAND) "$(DESTDIR)$(BINDIR)"
	$(QUIET)install -m 644 $(MAN_PAGE) "$(DESTDIR)$(MANDIR)/man1"
	$(QUIET)install -m 644 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/lib$(LOADED_NAME)"
	$(QUIET)ln -sf lib$(LOADED_NAME) "$(DESTDIR)$(LIBDIR)/$(LOADED_NAME)"
	$(QUIET)install -m 644 $(STATIC_LIBRARY) "$(DESTDIR)$(LIBDIR)"
	$(QUIET)install -m 644 include/profvtab.h "$(DESTDIR)$(INCLUDEDIR)"
	$(QUIET)install -m 644 $(QUERIES) "$(DESTDIR)$(QUERY_DIR)"
	$(QUIET)umask 022 && $(PACKAGING)/describe "$(VERSION)" "$(LIBDIR)" "$(INCLUDEDIR)" \
	    "$(QUERY_DIR)" "$(PROJECT_LIBS)" >"$(DESTDIR)$(LIBDIR)/pkgconfig/profvtab.pc"
	$(QUIET)$(if $(DESTDIR),:,$(PACKAGING)/tell-loader installed "$(LIBDIR)")

uninstall:
	@$(CHECK_PREFIX)
	$(QUIET)rm -f "$(DESTDIR)$(BINDIR)/profvtab" "$(DESTDIR)$(MANDIR)/man1/profvtab.1" \
	    "$(DESTDIR)$(INCLUDEDIR)/profvtab.h" \
	    $(foreach file,$(LOADED_NAME) lib$(LOADED_NAME) libprofvtab.a pkgconfig/profvtab.pc, \
	        "$(DESTDIR)$(LIBDIR)/$(file)") \
	    $(foreach file,$(notdir $(QUERIES)),"$(DESTDIR)$(QUERY_DIR)/$(file)")
	$(QUIET)rmdir "$(DESTDIR)$(QUERY_DIR)" "$(DESTDIR)$(DATADIR)/profvtab" 2>/dev/null || :
	$(QUIET)$(if $(DESTDIR),:,$(PACKAGING)/tell-loader removed "$(LIBDIR)")

dist:
	$(QUIET)$(PACKAGING)/make-tarball $(BUILD) profvtab-$(VERSION)

DEB_ROOT = $(BUILD)/deb/debian/profvtab

deb: all
	$(QUIET)rm -rf $(BUILD)/deb
	$(QUIET)$(MAKE) -s install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
	    LIBDIR="/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
	$(QUIET)$(PACKAGING)/make-deb $(BUILD) $(VERSION)

# ---- The wheel and the npm package

BUNDLE := $(BUILD)/bundle
PORTABLE_CONDA ?= $(abspath $(BUILD))/conda-portable
STATIC_COMMAND := $(BUILD)/static/profvtab
ONE_THREAD := $(BUILD)/python/one_thread.so
NODE_BINDING := ext/bindings/node
NPM_STAGE := $(BUILD)/npm-package

# Bundling takes a patchelf that can rename symbols, and dpkg, which has the libraries' notices.
ifeq ($(origin PATCHELF),undefined)
PATCHELF := $(shell command -v dpkg-query >/dev/null && \
    for program in '$(PORTABLE_CONDA)/bin/patchelf' patchelf; do \
        "$$program" --help 2>&1 | grep -q rename-dynamic-symbols && echo "$$program" && break; \
    done)
endif

# Of xxHash only the header is used, but its archive leads to the same notice.
ifeq ($(PATCHELF),)
PACKED_COMMAND := $(COMMAND)
PACKED_ARCHIVES := -lxxhash -liberty $(filter -l:%.a,$(PROJECT_LIBS))
else
PACKED_COMMAND := $(STATIC_COMMAND)
PACKED_ARCHIVES := -lxxhash -lsqlite3 $(filter-out -lm,$(filter -l%,$(PROJECT_LIBS)))
endif
ARCHIVE_NAMES = $(patsubst -l%,lib%.a,$(PACKED_ARCHIVES:-l:%=%))

.PHONY: deps-portable bundle wheel npm-package npm-prepack
deps-portable: deps
	@micromamba $(if $(wildcard $(PORTABLE_CONDA)/conda-meta),install,create) \
	    -q -y -p '$(PORTABLE_CONDA)' -c conda-forge 'patchelf>=0.18' auditwheel

# It needs only glibc, so it runs from whichever directory pip puts it in. The extension cannot be
# linked like this: Debian's archives of libdw, libelf and libbz2 are for programs only.
$(STATIC_COMMAND): $(COMMAND_OBJECTS) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LINK) $(LINK) -o $@ $^ -Wl,-Bstatic -lsqlite3 $(filter-out -lm,$(PROJECT_LIBS)) \
	    -Wl,-Bdynamic -lm -ldl $(LDLIBS)

$(ONE_THREAD): ext/bindings/python/profvtab/one_thread.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC) $(LINK) $(PROJECT_CPPFLAGS) $(CPPFLAGS) -shared -s -o $@ $<

# In `make deps-portable wheel`, only a new make finds the patchelf that has just been installed.
bundle: all | $(AFTER_DEPS)
	$(QUIET)$(MAKE) fill-bundle

.PHONY: fill-bundle
fill-bundle: $(PACKED_COMMAND)
	$(QUIET)$(PYTHON) $(PACKAGING)/make_bundle.py $(BUNDLE) --patchelf='$(PATCHELF)' \
	    --extension $(LIBRARY) --command $(PACKED_COMMAND) --man-page $(MAN_PAGE) \
	    --archives $(foreach name,$(ARCHIVE_NAMES),"$$($(CC) -print-file-name=$(name))")

wheel: bundle $(ONE_THREAD)
	$(QUIET)rm -f $(BUILD)/profvtab-*.whl
	$(QUIET)$(PYTHON) ext/bindings/python/build_backend.py $(BUNDLE) $(ONE_THREAD) $(BUILD)

# With os and cpu set, npm refuses to install the package where it cannot run.
npm-package: bundle
	$(QUIET)rm -rf $(NPM_STAGE) && cp -R $(BUNDLE) $(NPM_STAGE)
	$(QUIET)cp $(addprefix $(NODE_BINDING)/,package.json index.js index.d.ts) $(NPM_STAGE)
	$(QUIET)cd $(NPM_STAGE) && npm pkg delete scripts && npm pkg set version=$(VERSION) \
	    "os[]=$$(node -p process.platform)" "cpu[]=$$(node -p process.arch)"
	$(QUIET)cd $(NPM_STAGE) && npm pack --loglevel=warn --pack-destination ..

# What a plain `npm pack` in the package's directory runs first. npm has read the version by then.
npm-prepack: bundle
	$(QUIET)grep -qF '"version": "$(VERSION)"' $(NODE_BINDING)/package.json || \
	    { echo "Set the version in $(NODE_BINDING)/package.json to $(VERSION)" >&2; exit 1; }
	$(QUIET)cd $(NODE_BINDING) && npm run --silent postpack
	$(QUIET)find $(BUNDLE)/* -prune -type d -exec cp -R {} $(NODE_BINDING) ';'
