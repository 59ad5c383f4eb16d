/* Hunter and Worsley's bound is the p-value of one split, plus the chance that the statistic rises
 * past the same height between each two neighbours. In a long series it rises and falls several
 * times in one place, so each term has Siegmund's correction (Sequential Analysis, 1985). */
#include "analysis/compare/best_of_splits.h"

#include <math.h>

enum {
    BISECTIONS = 40,
    MOST_DEVIATIONS = 40, /* beyond these the normal curve's tail is 0 in a double */
};

static const double HALF = 0.5;

static double normal_density(double x) {
    return exp(-x * x * HALF) / sqrt(2 * M_PI);
}

static double both_tails(double height) {
    return erfc(height * M_SQRT1_2);
}

double gap_between_splits(double earlier_count, double later_count, double run_count) {
    double squared_correlation =
        earlier_count * (run_count - later_count) / (later_count * (run_count - earlier_count));
    return sqrt(-log(squared_correlation));
}

static double chance_of_height(Task *task, const RealArray *gaps, double height) {
    double rises = 0;
    for (size_t i = 0; i < gaps->count; i++) {
        task_step(task);
        double reach = height * gaps->items[i] * HALF;
        double middle = erf(reach * M_SQRT1_2) * HALF;
        rises += middle * reach / (reach * (HALF + middle) + normal_density(reach));
    }
    return both_tails(height) + 4 * normal_density(height) / height * rises;
}

/* The height, in standard deviations, at which chance_of_height falls to `chance`. */
static double height_of_chance(Task *task, const RealArray *gaps, double chance) {
    double low = 0;
    double high = MOST_DEVIATIONS;
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) * HALF;
        if (chance_of_height(task, gaps, middle) > chance) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return high;
}

double p_value_of_best_split(Task *task, const RealArray *gaps, double p_value) {
    if (gaps->count == 0 || !(p_value > 0 && p_value < 1)) {
        return p_value;
    }
    double height = height_of_chance(task, &(RealArray){0}, p_value);
    return fmin(1, chance_of_height(task, gaps, height));
}

double level_at_one_split(Task *task, const RealArray *gaps, double level) {
    return gaps->count ? both_tails(height_of_chance(task, gaps, level)) : level;
}
