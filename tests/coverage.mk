# make coverage    the lines and branches of ext/ that the plain tests run; needs gcovr

COVERED := $(BUILD)/coverage

.PHONY: coverage
coverage: | $(AFTER_DEPS)
	@find $(COVERED) -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) test-plain BUILD=$(COVERED) CFLAGS='-O0 --coverage -fprofile-update=atomic'
	@gcovr --root . --filter ext/ --exclude-unreachable-branches --print-summary \
	    --sort-uncovered --output $(COVERED)/report.txt $(COVERED)/ext
	@echo "By file: $(COVERED)/report.txt"
