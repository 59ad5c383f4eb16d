#include "analysis/estimate.h"

#include "model/builder.h"

void estimate_stacks(const Profile *summary, const Metric *metric, Profile *estimated,
                     Metric *estimated_metric) {
    for (FunctionId function = 0; function < summary->functions.count; function++) {
        double self = metric->costs.items[function].self;
        if (self != 0 && !isnan(self)) {
            FrameId frame = profile_plain_frame(estimated, function);
            StackId stack = profile_add_stack(estimated, EMPTY_STACK, &frame, 1);
            metric_add_value(estimated, estimated_metric, profile_add_sample(estimated, stack),
                             self);
        }
    }
}
