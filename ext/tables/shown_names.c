#include "tables/shown_names.h"

#include "model/distinct_names.h"

Text shown_name(const Rows *rows, FunctionId function) {
    static const char owner = 0;
    if (rows->item->options->naming != NAMES_DISTINCT) {
        return profile_text(rows->profile, rows->profile->functions.items[function].name);
    }
    View *view = rows->item->view;
    void **names = view_attachment(view, &owner, 0);
    if (!*names) {
        *names = (void *)profile_distinct_names(view->heap, view->profile);
    }
    return ((const Text *)*names)[function];
}
