/* Looking into Context.labels. */
#ifndef PROFVTAB_MODEL_LABELS_H
#define PROFVTAB_MODEL_LABELS_H

#include "model/profile.h"

/* Replaces `values` with those of the label, with `separator` between them: a list has several.
 * What is no string stands as its JSON. False if the context lacks the label, or it is null. */
bool context_label(const Profile *profile, const Context *context, Text key, char separator,
                   Buffer *values);

#endif
