/* Two-sided p-values from the usual distributions. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_DISTRIBUTIONS_H
#define PROFVTAB_ANALYSIS_COMPARE_DISTRIBUTIONS_H

double normal_p_value(double difference, double variance);

/* `freedom` may be infinite. */
double student_p_value(double difference, double variance, double freedom);

/* The exact test, in its mid-p form. `chance` is that of a hit. */
double binomial_p_value(double hits, double misses, double chance);

#endif
