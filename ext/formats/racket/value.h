/* One way to read a Racket value, whether it was saved as JSON or as Racket prints it. */
#ifndef PROFVTAB_FORMATS_RACKET_VALUE_H
#define PROFVTAB_FORMATS_RACKET_VALUE_H

#include "formats/racket/datum.h"
#include "syntax/json.h"

/* One of the two is set. */
typedef struct {
    Json *json;
    Datum *datum;
} RacketValue;

static inline void value_enter_table(RacketValue value) {
    if (value.json) {
        json_enter_object(value.json);
    } else {
        datum_enter_table(value.datum);
    }
}

static inline bool value_next_key(RacketValue value, Text *key) {
    return value.json ? json_next_key(value.json, key) : datum_next_key(value.datum, key);
}

static inline void value_enter_list(RacketValue value) {
    if (value.json) {
        json_enter_array(value.json);
    } else {
        datum_enter_list(value.datum);
    }
}

static inline bool value_next_item(RacketValue value) {
    return value.json ? json_next_item(value.json) : datum_next_item(value.datum);
}

/* NO_TEXT for false or null. */
static inline Text value_text(RacketValue value) {
    if (!value.json) {
        return datum_text(value.datum);
    }
    JsonType type = json_peek(value.json);
    if (type == JSON_BOOLEAN || type == JSON_NULL) {
        json_skip(value.json);
        return NO_TEXT;
    }
    return json_string(value.json);
}

static inline double value_number(RacketValue value) {
    return value.json ? json_number(value.json) : datum_number(value.datum);
}

static inline void value_skip(RacketValue value) {
    if (value.json) {
        json_skip(value.json);
    } else {
        datum_skip(value.datum);
    }
}

#endif
