# make install      the libraries, the header, a pkg-config file and sql/, under DESTDIR and PREFIX
# make uninstall    removes them, given the same variables
# make dist         build/profvtab-VERSION.tar.gz
# make deb          build/profvtab_VERSION_ARCH.deb
# make wheel        builds build/profvtab-VERSION-*.whl, for Python
# make npm-package  builds build/profvtab-VERSION.tgz, for Node

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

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
	$(QUIET)umask 022 && mkdir -p "$(DESTDIR)$(LIBDIR)/pkgconfig" \
	    "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(QUERY_DIR)"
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
	$(QUIET)rm -f "$(DESTDIR)$(INCLUDEDIR)/profvtab.h" \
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

# Inside a package the library is profvtab.so on every system: it is loaded by its full path.
NODE_BINDING := ext/bindings/node
NPM_STAGE := $(BUILD)/npm-package

.PHONY: wheel npm-package npm-prepack
wheel: $(LIBRARY)
	$(QUIET)rm -f $(BUILD)/profvtab-*.whl
	$(QUIET)$(PYTHON) ext/bindings/python/build_backend.py $(LIBRARY) $(BUILD)

# npm reads the version before it runs any script, so the version goes into a copy of the package.
# With os and cpu set, npm refuses to install the library where it cannot run.
npm-package: $(LIBRARY)
	$(QUIET)rm -rf $(NPM_STAGE) && mkdir -p $(NPM_STAGE)
	$(QUIET)cp $(addprefix $(NODE_BINDING)/,package.json index.js index.d.ts) $(NPM_STAGE)
	$(QUIET)cp $(LIBRARY) $(NPM_STAGE)/profvtab.so
	$(QUIET)cd $(NPM_STAGE) && npm pkg delete scripts && npm pkg set version=$(VERSION) \
	    "os[]=$$(node -p process.platform)" "cpu[]=$$(node -p process.arch)"
	$(QUIET)cd $(NPM_STAGE) && npm pack --loglevel=warn --pack-destination ..

# What a plain `npm pack` in the package's directory runs first.
npm-prepack: $(LIBRARY)
	$(QUIET)cp $(LIBRARY) $(NODE_BINDING)/profvtab.so
