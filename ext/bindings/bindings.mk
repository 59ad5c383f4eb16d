# make wheel          builds build/profvtab-VERSION-*.whl, for Python
# make npm-package    builds build/profvtab-VERSION.tgz, for Node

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
