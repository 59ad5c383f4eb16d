# make measure-matching    precision and recall of prof_diff on edited Racket programs (needs racket)
#
# MATCHING holds options for the script: MATCHING='--first-seed 1 --keep build/matching --verbose'

.PHONY: measure-matching
measure-matching: $(LIBRARY)
	@$(PYTHON) -B tests/bench/matching.py $(LIBRARY) $(MATCHING)
