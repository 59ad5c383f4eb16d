/* Python's profiles come as a marshalled dict, or as the table that pstats prints. */
#ifndef PROFVTAB_FORMATS_PSTATS_PSTATS_H
#define PROFVTAB_FORMATS_PSTATS_PSTATS_H

#include "base/json_write.h"
#include "base/number.h"
#include "read/format.h"

/* Built-in functions have the file "~" or "", and the line 0: they get neither. */
static inline Function pstats_function(Profile *profile, StringId name, StringId file,
                                       int64_t line) {
    bool has_name = profile_text(profile, name).len > 0;
    Function function = function_named(has_name ? name : profile_string(profile, text_of("???")));
    Text path = profile_text(profile, file);
    function.file = path.len && !text_is(path, "~") ? file : NO_STRING;
    function.line = to_known_line(line);
    return function;
}

/* Starts `json` afresh, as the `extra` of a function or call. */
static inline void pstats_begin_extra(Buffer *json, int64_t primitive_calls) {
    json->len = 0;
    json_put_integer_member(json, "primitive_calls", primitive_calls);
}

/* The same for a line of the sampling profiler. */
static inline void pstats_begin_sampled_extra(Buffer *json, int64_t self, int64_t total) {
    json->len = 0;
    json_put_integer_member(json, "self_samples", self);
    json_put_integer_member(json, "total_samples", total);
}

static inline void pstats_mark_sampled(Profile *profile) {
    json_put_key(&profile->meta, text_of("sampled"));
    buffer_add_string(&profile->meta, "true");
}

#endif
