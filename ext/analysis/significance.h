/* How likely a difference in a function's self cost is to be noise. */
#ifndef PROFVTAB_ANALYSIS_SIGNIFICANCE_H
#define PROFVTAB_ANALYSIS_SIGNIFICANCE_H

/* One side's measurements of a function. */
typedef struct {
    double run_count;
    double mean;
    double variance; /* between the runs, if there are several */
    double whole;    /* the mean total of the profiles */
    double period;   /* the cost of one sample; NAN if the costs are not sampled */
} Measured;

/* Two-sided. NAN where there is nothing to judge by. */
double p_value_of(Measured before, Measured after);

#endif
