/* OpenTelemetry's profiles. JSON is rewritten as protobuf, so that there is one reader. */
#ifndef PROFVTAB_FORMATS_OTLP_OTLP_H
#define PROFVTAB_FORMATS_OTLP_OTLP_H

#include "read/format.h"
#include "syntax/protobuf.h"

/* The fields of version 1.10, a line for each message. */
// clang-format off
enum {
    DATA_RESOURCES = 1, DATA_DICTIONARY = 2,
    RESOURCES_RESOURCE = 1, RESOURCES_SCOPES = 2,
    RESOURCE_ATTRIBUTES = 1,
    SCOPE_PROFILES = 2,
    PROFILE_TYPE = 1, PROFILE_SAMPLES = 2, PROFILE_TIME = 3, PROFILE_DURATION = 4,
        PROFILE_PERIOD_TYPE = 5, PROFILE_PERIOD = 6,
    TYPE_NAME = 1, TYPE_UNIT = 2, OLD_TYPE_TEMPORALITY = 3,
    SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES = 2, SAMPLE_LINK = 3, SAMPLE_VALUES = 4, SAMPLE_TIMES = 5,
        OLD_SAMPLE_VALUES = 2, OLD_SAMPLE_ATTRIBUTES = 3,
    TABLE_MAPPINGS = 1, TABLE_LOCATIONS = 2, TABLE_FUNCTIONS = 3, TABLE_STRINGS = 5,
        TABLE_ATTRIBUTES = 6, TABLE_STACKS = 7, TABLE_COUNT = 8,
    MAPPING_FILE_NAME = 4,
    LOCATION_MAPPING = 1, LOCATION_ADDRESS = 2, LOCATION_LINES = 3,
    LINE_FUNCTION = 1, LINE_NUMBER = 2,
    FUNCTION_NAME = 1, FUNCTION_SYSTEM_NAME = 2, FUNCTION_FILE = 3, FUNCTION_LINE = 4,
    STACK_LOCATIONS = 1,
    PAIR_KEY = 1, PAIR_VALUE = 2, PAIR_KEY_INDEX = 3,
    ANY_STRING = 1, ANY_BOOLEAN = 2, ANY_INTEGER = 3, ANY_REAL = 4, ANY_LIST = 5,
        ANY_STRING_INDEX = 8,
    LIST_VALUES = 1,
};
// clang-format on

typedef ARRAY(ProtoMessage) OtlpMessages;

/* Adds the one profile that they make. `is_old` is for the Sample of 1.8 and 1.9. */
Profile *otlp_add_profile(Reading *reading, const OtlpMessages *messages, bool is_old);

#endif
