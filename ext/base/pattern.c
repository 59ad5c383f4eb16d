#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/buffer.h"

enum {
    MOST_STEPS = 10 * 1000 * 1000, /* from one place in the text */
    MOST_CHOICES_KIB = 64 * KIB,   /* the choices that a search may go back to: its depth */
    DEEPEST_NESTING = 32,          /* compiling recurses, on the host's stack */
    WORK_PER_POLL = 16 * KIB,
    REASON_SIZE = 128,
};

/* PCRE2 takes all its memory from `heap`, so nothing is left to free: there is no JIT. No jump may
 * cross its frames, so each callback catches a failure, which is passed on once it has returned. */
struct Pattern {
    Heap *heap;
    Text expression;
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    bool has_failed; /* the task's fault says why */
    size_t position; /* in the text, at the last step */
    size_t work;     /* steps taken and bytes passed since the last poll */
};

typedef struct {
    Heap *heap;
    size_t size;
    void *block;
} PatternAllocation;

static void run_guarded(Pattern *pattern, void (*work)(void *), void *argument) {
    if (!pattern->has_failed) {
        pattern->has_failed = !task_try(heap_task(pattern->heap), work, argument);
    }
}

static void pass_failure_on(const Pattern *pattern) {
    if (pattern->has_failed) {
        task_fail_again(heap_task(pattern->heap));
    }
}

static void allocate(void *argument) {
    PatternAllocation *allocation = argument;
    allocation->block = heap_alloc(allocation->heap, allocation->size);
}

static void *on_allocate(size_t size, void *argument) {
    Pattern *pattern = argument;
    PatternAllocation allocation = {pattern->heap, size, NULL};
    run_guarded(pattern, allocate, &allocation);
    return allocation.block;
}

static void on_free(void *block, void *pattern) {
    heap_free(((Pattern *)pattern)->heap, block);
}

static void poll_task(void *task) {
    task_poll(task);
}

/* One step, such as `.*`, can pass over the whole text, so the bytes count too. */
static int on_step(pcre2_callout_block *step, void *argument) {
    Pattern *pattern = argument;
    size_t position = step->current_position;
    pattern->work += 1 + (position > pattern->position ? position - pattern->position : 0);
    pattern->position = position;
    if (pattern->work >= WORK_PER_POLL) {
        pattern->work = 0;
        run_guarded(pattern, poll_task, heap_task(pattern->heap));
    }
    return pattern->has_failed ? PCRE2_ERROR_CALLOUT : 0;
}

/* NULL, with PCRE2's code in `error`, if the expression is refused. */
static Pattern *compile(Heap *heap, Text expression, uint32_t options, int *error) {
    Pattern *pattern = HEAP_NEW(heap, Pattern);
    pattern->heap = heap;
    pattern->expression = heap_text(heap, expression);
    pcre2_general_context *memory = pcre2_general_context_create(on_allocate, on_free, pattern);
    pass_failure_on(pattern);
    pcre2_compile_context *context = pcre2_compile_context_create(memory);
    pattern->limits = pcre2_match_context_create(memory);
    pattern->match = pcre2_match_data_create(1, memory);
    pass_failure_on(pattern);

    pcre2_set_parens_nest_limit(context, DEEPEST_NESTING);
    pcre2_set_match_limit(pattern->limits, MOST_STEPS);
    pcre2_set_heap_limit(pattern->limits, MOST_CHOICES_KIB);
    pcre2_set_callout(pattern->limits, on_step, pattern);
    options |= PCRE2_AUTO_CALLOUT | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    PCRE2_SIZE offset = 0;
    pattern->code = pcre2_compile((PCRE2_SPTR)pattern->expression.ptr, expression.len, options,
                                  error, &offset, context);
    pass_failure_on(pattern);
    return pattern->code ? pattern : NULL;
}

static const char *describe_error(int error, char reason[REASON_SIZE]) {
    (void)pcre2_get_error_message(error, (PCRE2_UCHAR *)reason, REASON_SIZE);
    return reason;
}

/* PCRE2 takes some expressions in another sense than their writer's, and would silently match
 * other names. Gives what to write instead, or NULL. */
static const char *find_false_friend(Text text) {
    static const char NEEDS_CHARACTERS[] =
        "it matches bytes; to match characters, start it with (*UTF)";
    bool is_on_bytes = !text_starts_with(text, "(*UTF)");
    bool ignores_case = text_find(text, "(?i") != NULL;
    bool is_in_set = false;
    while (text.len) {
        if (text_take_prefix(&text, "\\") && text.len) {
            char escaped = text.ptr[0];
            if (!is_in_set && strchr("<>`'", escaped)) {
                return "\\<, \\>, \\` and \\' are not anchors here; write \\b, ^ or $, or leave "
                       "out the backslash";
            }
            if (is_in_set && escaped == '/') {
                return "a backslash escapes in a set too; write [\\\\/] for both slashes, or [/]";
            }
            if (is_on_bytes && (escaped == 'p' || escaped == 'P')) {
                return NEEDS_CHARACTERS;
            }
        } else if (!is_in_set && text_starts_with(text, "{,")) {
            return "a repeat needs its least count; write {0,N}";
        } else if (text_starts_with(text, "[") || text_starts_with(text, "]")) {
            is_in_set = text.ptr[0] == '[';
        } else if (text.len && is_on_bytes && ignores_case && !is_ascii(text.ptr[0])) {
            return NEEDS_CHARACTERS;
        }
        (void)text_take_head(&text, 1);
    }
    return NULL;
}

Pattern *pattern_of_option(Heap *heap, const char *option, Text expression) {
    Task *task = heap_task(heap);
    const char *advice = find_false_friend(expression);
    if (advice) {
        task_fail(task, "bad value '%.*s' for option %s: %s", QUOTED(expression), option, advice);
    }
    int error = 0;
    Pattern *pattern = compile(heap, expression, PCRE2_DOTALL, &error);
    if (!pattern) {
        char reason[REASON_SIZE];
        task_fail(task, "bad value '%.*s' for option %s (%s); use a Perl-style regular expression",
                  QUOTED(expression), option, describe_error(error, reason));
    }
    return pattern;
}

Pattern *pattern_of_go(Heap *heap, Text expression) {
    int error = 0;
    return compile(heap, expression, PCRE2_UTF, &error);
}

bool pattern_matches(Pattern *pattern, Text text) {
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)(text.ptr ? text.ptr : ""), text.len, 0, 0,
                             pattern->match, pattern->limits);
    pass_failure_on(pattern);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
        char reason[REASON_SIZE];
        task_fail(heap_task(pattern->heap),
                  "the expression '%.*s' cannot be tried on '%.*s' (%s); simplify it, with fewer "
                  "repeats that can match the same text",
                  QUOTED(pattern->expression), QUOTED(text), describe_error(result, reason));
    }
    return result >= 0;
}
