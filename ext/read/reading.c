#include "read/document.h"

Profile *reading_add_profile(Reading *reading, bool has_stacks) {
    Document *document = reading->document;
    Profile *profile = profile_new(document->profiles_heap, has_stacks);
    array_append(document->profiles_heap, &document->formats, reading->format);
    array_append(document->profiles_heap, &document->profiles, profile);
    return profile;
}
