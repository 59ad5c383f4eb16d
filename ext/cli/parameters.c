#include "cli/parameters.h"

#include "base/number.h"

const SqlParameter *parameter_named(const SqlParameters *parameters, const char *name) {
    for (size_t i = 0; name && i < parameters->count; i++) {
        if (strcmp(parameters->items[i].name, name) == 0) {
            return &parameters->items[i];
        }
    }
    return NULL;
}

/* 1.10 may be a threshold or a version, and either taken for the other gives a wrong answer. So a
 * number must be written as it would be printed. */
static bool is_number(Heap *heap, Text value) {
    Buffer printed = {.heap = heap};
    int64_t integer = 0;
    double real = 0;
    if (parse_integer(value, &integer)) {
        buffer_add_integer(&printed, integer);
    } else if (parse_real(value, &real)) {
        buffer_add_real(&printed, real);
    } else {
        return false;
    }
    if (!text_equal(buffer_text(&printed), value)) {
        task_fail(heap_task(heap),
                  "--set: is %.*s a number or text? Write %s for the number, or \"'%.*s'\"",
                  QUOTED(value), buffer_string(&printed), QUOTED(value));
    }
    return true;
}

void parameters_add(Heap *heap, SqlParameters *parameters, const char *assignment) {
    Text value = text_of(assignment);
    (void)text_take_prefix(&value, ":");
    const char *equals = text_find_char(value, '=');
    if (!equals || equals == value.ptr) {
        task_fail(heap_task(heap), "bad value '%s' for --set; use NAME=VALUE", assignment);
    }
    Buffer name = {.heap = heap};
    buffer_add_char(&name, ':');
    buffer_add(&name, text_between(value.ptr, equals));
    SqlParameter parameter = {.name = buffer_string(&name)};
    if (parameter_named(parameters, parameter.name)) {
        task_fail(heap_task(heap), "%s is set twice", parameter.name);
    }
    value = text_of(equals + 1);
    if (value.len >= 2 && text_starts_with(value, "'") && text_ends_with(value, "'")) {
        value = text_between(value.ptr + 1, value.ptr + value.len - 1);
    } else {
        parameter.is_number = is_number(heap, value);
    }
    parameter.value = heap_string(heap, value);
    array_append(heap, parameters, parameter);
}

static bool mentions(const char *sql, const char *name) {
    for (const char *at = strstr(sql, name); at; at = strstr(at + 1, name)) {
        char next = at[strlen(name)];
        if (!is_letter(next) && !is_digit(next) && next != '_') {
            return true;
        }
    }
    return false;
}

void parameters_check_use(Task *task, const SqlParameters *parameters, const char *sql) {
    for (size_t i = 0; i < parameters->count; i++) {
        if (!mentions(sql, parameters->items[i].name)) {
            task_fail(task, "the SQL has no parameter %s; check --set", parameters->items[i].name);
        }
    }
}
