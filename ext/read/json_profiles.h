/* For formats in which a profile is one JSON value. */
#ifndef PROFVTAB_READ_JSON_PROFILES_H
#define PROFVTAB_READ_JSON_PROFILES_H

#include "read/format.h"
#include "syntax/json.h"

/* Reads the value of `key`. False, with no call on `json`, leaves it to the caller. */
typedef bool MemberReader(void *state, Json *json, Text key);

/* Gives `read` each member of an object, and of an object in it under the key `wrapper` (or NULL).
 * What `read` leaves goes in `meta`, unless it is too long to be a fact of the header. */
void read_profile_object(Profile *profile, Json *json, const char *wrapper, MemberReader *read,
                         void *state);

#endif
