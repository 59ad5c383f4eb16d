/* A row for each warning, and for each file or profile that the other tables cannot show. */
#include "base/visible.h"
#include "tables/table.h"

enum {
    PATH,
    PROFILE,
    SEVERITY,
    LINE,
    MESSAGE,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PATH] = {"path", CELL_TEXT, BY_VALUE},        [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [SEVERITY] = {"severity", CELL_TEXT, BY_SCAN}, [LINE] = {"line", CELL_INTEGER, BY_SCAN},
    [MESSAGE] = {"message", CELL_TEXT, BY_SCAN},   [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    return rows->profile ? profile_listed_warnings(rows->profile, rows->metric) : 1;
}

static const char *severity_of(const ScanItem *item, const Warning *problem) {
    if (item->view) {
        return read_options_refusal(item->options, problem) ? "error" : "warning";
    }
    return item->is_skipped ? "skipped" : "error";
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const ScanItem *item = rows->item;
    Warning problem =
        rows->profile ? *profile_warning(rows->profile, rows->metric, row)
                      : (Warning){.position = item->fault_position, .message = item->fault_message};
    switch (column) {
    case PATH:
        return text_cell(item->path);
    case SEVERITY:
        return text_cell(text_of(severity_of(item, &problem)));
    case LINE:
        return integer_cell(problem.position == NO_POSITION ? UNKNOWN : problem.position);
    case MESSAGE:
        buffer_add_visible(&rows->text, text_of(problem.message));
        if (problem.is_loss && !item->options->allows_partial) {
            buffer_add_string(&rows->text, read_options_refusal(item->options, &problem));
        }
        return text_cell(buffer_text(&rows->text));
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table PROBLEMS_TABLE = {
    .name = "problems",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_PROBLEMS,
    .usual_row_count = 1,
    .prepare = prepare,
    .cell = cell,
};
