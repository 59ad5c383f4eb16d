/* A row for each profile. */
#include <time.h>

#include "tables/table.h"

enum {
    PROFILE,
    PATH,
    FORMAT,
    METRIC,
    UNIT,
    TOTAL,
    SAMPLES,
    DURATION,
    HAS_STACKS,
    WARNINGS,
    MTIME,
    DIGEST,
    READ_OPTIONS,
    META,
    MTIME_NS,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [PATH] = {"path", CELL_TEXT, BY_VALUE},
    [FORMAT] = {"format", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [SAMPLES] = {"samples", CELL_INTEGER, BY_SCAN},
    [DURATION] = {"duration", CELL_REAL, BY_SCAN},
    [HAS_STACKS] = {"has_stacks", CELL_INTEGER, BY_SCAN},
    [WARNINGS] = {"warnings", CELL_INTEGER, BY_SCAN},
    [MTIME] = {"mtime", CELL_TEXT, BY_SCAN},
    [DIGEST] = {"digest", CELL_TEXT, BY_VALUE},
    [READ_OPTIONS] = {"read_options", CELL_TEXT, BY_SCAN},
    [META] = {"meta", CELL_TEXT, BY_SCAN},
    [MTIME_NS] = {"mtime_ns", CELL_INTEGER, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    (void)rows;
    return 1;
}

static Cell mtime_cell(const FileStamp *stamp, Buffer *text) {
    const size_t room = 64;
    struct tm utc;
    if (!stamp->is_regular || !gmtime_r(&stamp->modified.tv_sec, &utc)) {
        return NULL_CELL;
    }
    text->len = strftime(buffer_room(text, room), room, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return text_cell(buffer_text(text));
}

static Cell mtime_ns_cell(const FileStamp *stamp) {
    const int64_t ns_per_second = 1000000000;
    const int64_t seconds = stamp->modified.tv_sec;
    if (!stamp->is_regular || seconds < 0 || seconds >= INT64_MAX / ns_per_second) {
        return NULL_CELL;
    }
    return integer_cell(seconds * ns_per_second + stamp->modified.tv_nsec);
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    (void)row;
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    const Document *document = rows->item->document;
    switch (column) {
    case PATH:
        return text_cell(rows->item->path);
    case FORMAT:
        return item_format(rows->item) ? text_cell(text_of(item_format(rows->item)->name))
                                       : NULL_CELL;
    case METRIC:
        return string_cell(profile, metric->name);
    case UNIT:
        return string_cell(profile, metric->unit);
    case TOTAL:
        return cost_cell(metric, metric->total);
    case SAMPLES:
        return integer_cell(metric->samples_taken);
    case DURATION:
        return real_cell(profile->duration);
    case HAS_STACKS:
        return integer_cell(profile->has_stacks);
    case WARNINGS:
        return integer_cell(profile_warning_count(profile, metric));
    case MTIME:
        return mtime_cell(&document->stamp, &rows->text);
    case DIGEST:
        return text_cell(text_of(document->digest.hex));
    case READ_OPTIONS:
        return text_cell(rows->item->options->text);
    case META:
        return text_cell(buffer_text(&profile->meta));
    case MTIME_NS:
        return mtime_ns_cell(&document->stamp);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table PROFILES_TABLE = {
    .name = "profiles",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 1,
    .prepare = prepare,
    .cell = cell,
};
