# The linters: clang-format, clang-tidy and mypy (Debian packages), and ruff (conda-forge or PyPI).

RUFF ?= ruff

# Programs in a record/ are there to be profiled, and are slow or odd on purpose.
C_FILES = $(shell find ext include tests examples -name '*.[ch]' \
                       -not -path '*/node_modules/*' -not -path '*/record/*' | sort)
TYPED_PYTHON = $(shell find . -name '*.py' -not -path './tests/*' -not -path './build/*' \
                            -not -path './.*' -not -path '*/node_modules/*' | sort)

.PHONY: deps-lint lint lint-layout lint-python lint-warnings lint-tidy format
deps-lint: deps
	@.ci/install-packages clang-format clang-tidy mypy

lint: | $(AFTER_DEPS)
	@$(MAKE) --keep-going lint-layout lint-python lint-warnings lint-tidy

lint-layout:
	@clang-format --dry-run --Werror $(C_FILES)

lint-python:
	$(RUFF) check .
	$(RUFF) format --check .
	$(if $(TYPED_PYTHON),mypy --strict $(TYPED_PYTHON))

lint-warnings:
	@$(MAKE) -s $(PARALLEL) programs BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'

# Without carets, clang does not count aloud the warnings that it hides in system headers.
lint-tidy:
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -I {} \
	    clang-tidy --quiet {} -- -std=c11 -fno-caret-diagnostics $(PROJECT_CPPFLAGS)

format:
	@clang-format -i $(C_FILES)
	$(RUFF) check --select I --fix .
	$(RUFF) format .
