#include "sqlite/connection.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/utf8.h"
#include "base/visible.h"

enum {
    POLL_INTERVAL_MS = 10,
    MS_PER_SECOND = 1000,
    NS_PER_MS = 1000 * 1000,
    LONGEST_LOG_MESSAGE = 209, /* SQLite 3.40 cuts it there, even inside a character */
};

static int64_t now_ms(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * MS_PER_SECOND + now.tv_nsec / NS_PER_MS;
}

/* SQLite 3.40 has no sqlite3_is_interrupted, but any statement sees a pending interrupt. */
static bool is_interrupted(sqlite3 *db) {
    sqlite3_stmt *probe = NULL;
    int result = sqlite3_prepare_v2(db, "SELECT 1", -1, &probe, NULL);
    if (result == SQLITE_OK) {
        result = sqlite3_step(probe);
    }
    sqlite3_finalize(probe);
    return result == SQLITE_INTERRUPT;
}

static void poll_connection(Task *task) {
    Connection *connection = task->owner;
    int64_t now = now_ms();
    if (connection->catalog.settings.values[SETTING_PROGRESS]) {
        progress_update(&connection->catalog.progress, now, task->bytes_read);
    }
    if (connection->last_poll_ms == 0) {
        connection->last_poll_ms = now;
    }
    if (now - connection->last_poll_ms < POLL_INTERVAL_MS) {
        return;
    }
    connection->last_poll_ms = now;
    if (is_interrupted(connection->db)) {
        task_fail_interrupt(task);
    }
}

static void set_up(void *argument) {
    Connection *connection = argument;
    connection->heap = heap_new(&connection->task);
    catalog_init(&connection->catalog, connection->heap);
}

Connection *connection_new(sqlite3 *db) {
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        return NULL;
    }
    connection->db = db;
    connection->reference_count = 1;
    task_init(&connection->task, SIZE_MAX, poll_connection, connection);
    if (!task_try(&connection->task, set_up, connection)) {
        connection_release(connection);
        return NULL;
    }
    return connection;
}

void connection_release(Connection *connection) {
    if (--connection->reference_count == 0) {
        heap_release(connection->heap);
        free(connection);
    }
}

/* A message can quote a file's name or bytes, or be cut inside a character. Hosts decode it, and
 * print it on terminals. */
static char *error_message(Text text) {
    sqlite3_str *message = sqlite3_str_new(NULL);
    sqlite3_str_appendall(message, "profvtab: ");
    char room[STAND_IN_SIZE];
    while (text.len) {
        Text shown = take_visible(&text, room);
        sqlite3_str_append(message, shown.ptr, (int)shown.len);
    }
    return sqlite3_str_finish(message);
}

int connection_run(Connection *connection, void (*work)(void *), void *argument, char **message) {
    Task *task = &connection->task;
    /* Only a callback that is itself slow looks for an interrupt: SQLite does between them. */
    connection->last_poll_ms = 0;
    bool succeeded = task_try(task, work, argument);
    progress_settle(&connection->catalog.progress);
    if (succeeded) {
        return SQLITE_OK;
    }
    *message = NULL;
    if (task->fault.kind == FAULT_MEMORY || task->fault.kind == FAULT_INTERRUPT) {
        return task->fault.kind == FAULT_MEMORY ? SQLITE_NOMEM : SQLITE_INTERRUPT;
    }
    *message = error_message(text_of(task->fault.message));
    return *message ? SQLITE_ERROR : SQLITE_NOMEM;
}

void connection_run_function(Connection *connection, sqlite3_context *context, void (*work)(void *),
                             void *argument) {
    char *message = NULL;
    int result = connection_run(connection, work, argument, &message);
    if (result == SQLITE_ERROR) {
        sqlite3_result_error(context, message, -1);
        sqlite3_free(message);
    } else if (result == SQLITE_NOMEM) {
        sqlite3_result_error_nomem(context);
    } else if (result != SQLITE_OK) {
        sqlite3_result_error_code(context, result);
    }
}

static void log_warning(Text line) {
    Text head = text_head(line, LONGEST_LOG_MESSAGE);
    while (!utf8_is_valid(head)) {
        head.len--;
    }
    sqlite3_log(SQLITE_WARNING, "%.*s", (int)head.len, head.ptr);
}

void connection_report(Connection *connection, const Notices *notices) {
    for (StringId id = 1; id <= notices->list.texts.count; id++) {
        const char *listed = strings_text(&notices->list, id).ptr;
        char *reworded = connection->wording ? connection->wording->reword(listed) : NULL;
        progress_print_line(&connection->catalog.progress, reworded ? reworded : listed);
        free(reworded);
    }
    if (!notices->first) {
        return;
    }
    char heading[NOTICE_HEADING_SIZE];
    notices_heading(notices, heading);
    char *line = sqlite3_mprintf("profvtab: %s: %s\n", heading, notices->first);
    if (!line) {
        return;
    }
    log_warning(text_trim_end(text_of(line)));
    if (connection->catalog.settings.values[SETTING_WARNINGS] == WARNINGS_FIRST &&
        isatty(STDERR_FILENO)) {
        progress_print_line(&connection->catalog.progress, line);
    }
    sqlite3_free(line);
}

Registration *registration_new(Connection *connection, const void *definition) {
    Registration *registration = malloc(sizeof *registration);
    if (registration) {
        *registration = (Registration){connection, definition};
        connection->reference_count++;
    }
    return registration;
}

void registration_free(void *registration) {
    connection_release(((Registration *)registration)->connection);
    free(registration);
}

Text value_text(Task *task, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        return NO_TEXT;
    }
    if (type == SQLITE_BLOB && sqlite3_value_bytes(value) == 0) {
        return text_of("");
    }
    const void *bytes = type == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
    if (!bytes) {
        task_fail_memory(task);
    }
    return (Text){bytes, (size_t)sqlite3_value_bytes(value)};
}

SourceArgument value_source(Task *task, sqlite3_value *value) {
    SourceKind kind = sqlite3_value_type(value) == SQLITE_BLOB ? SOURCE_BLOB : SOURCE_TEXT;
    return (SourceArgument){.kind = kind, .value = value_text(task, value)};
}
