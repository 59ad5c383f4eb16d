#include "base/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

enum {
    LONGEST_DEMANGLED = 64 * KIB,                      /* a short symbol can stand for gigabytes */
    LONGEST_CPP_SYMBOL = DEMANGLE_RECURSION_LIMIT / 2, /* libiberty's own limit */
};

typedef int Demangler(const char *symbol, int options, demangle_callbackref add, void *output);

typedef struct {
    char *text;
    size_t len;
    Demangler *demangler;
    jmp_buf exit;
} DemangledText;

/* The only memory that either demangler holds is for a Rust identifier that is not ASCII. */
static bool can_leave_at(const DemangledText *output, Text piece) {
    for (size_t i = 0; output->demangler == rust_demangle_callback && i < piece.len; i++) {
        if (!is_ascii(piece.ptr[i])) {
            return false;
        }
    }
    return true;
}

/* libiberty cannot be told to stop, so this jumps out of it. */
static void add_piece(const char *piece, size_t len, void *argument) {
    DemangledText *output = argument;
    if (output->len + len <= LONGEST_DEMANGLED) {
        memcpy(output->text + output->len, piece, len);
    } else if (can_leave_at(output, (Text){piece, len})) {
        longjmp(output->exit, 1);
    }
    output->len += len;
}

static bool try_demangler(DemangledText *output, Demangler *demangler, const char *symbol,
                          int options) {
    output->len = 0;
    output->demangler = demangler;
    if (setjmp(output->exit)) {
        return false;
    }
    return demangler(symbol, options, add_piece, output) && output->len <= LONGEST_DEMANGLED;
}

/* False if the tree has more parts than `budget`, counting shared ones each time. Kinds that are
 * not listed count as leaves, since later versions of libiberty add more. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than twice LONGEST_CPP_SYMBOL
static bool take_parts(const struct demangle_component *part, size_t *budget) {
    if (!part) {
        return true;
    }
    if (*budget == 0) {
        return false;
    }
    --*budget;
    switch (part->type) {
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return take_parts(part->u.s_unary_num.sub, budget);
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
    case DEMANGLE_COMPONENT_TYPED_NAME:
    case DEMANGLE_COMPONENT_TAGGED_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE:
    case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
    case DEMANGLE_COMPONENT_ARGLIST:
    case DEMANGLE_COMPONENT_FUNCTION_TYPE:
    case DEMANGLE_COMPONENT_ARRAY_TYPE:
    case DEMANGLE_COMPONENT_PTRMEM_TYPE:
    case DEMANGLE_COMPONENT_POINTER:
    case DEMANGLE_COMPONENT_REFERENCE:
    case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
    case DEMANGLE_COMPONENT_CONST:
    case DEMANGLE_COMPONENT_VOLATILE:
    case DEMANGLE_COMPONENT_CONST_THIS:
    case DEMANGLE_COMPONENT_DECLTYPE:
    case DEMANGLE_COMPONENT_UNARY:
    case DEMANGLE_COMPONENT_BINARY:
    case DEMANGLE_COMPONENT_BINARY_ARGS:
    case DEMANGLE_COMPONENT_PACK_EXPANSION:
    case DEMANGLE_COMPONENT_THUNK:
    case DEMANGLE_COMPONENT_CLONE:
        return take_parts(part->u.s_binary.left, budget) &&
               take_parts(part->u.s_binary.right, budget);
    default:
        return true;
    }
}

/* libiberty searches the whole of a pack expansion before it prints any, which no cap can stop. */
static bool is_quick_to_print(const char *symbol, int options) {
    if (strlen(symbol) > LONGEST_CPP_SYMBOL) {
        return false;
    }
    void *memory = NULL;
    size_t budget = LONGEST_DEMANGLED;
    bool is_small = take_parts(cplus_demangle_v3_components(symbol, options, &memory), &budget);
    free(memory);
    return is_small;
}

static bool is_symbol_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || c == '.' || !is_ascii(c);
}

/* Empty if the text does not start as a mangled symbol does. */
static Text mangled_part(Text text) {
    if (text_starts_with(text, "__")) {
        text = text_from(text, 1); /* Mach-O's own underscore */
    }
    if (!text_starts_with(text, "_Z") && !text_starts_with(text, "_R")) {
        return NO_TEXT;
    }
    size_t len = 0;
    /* Folded stacks mark kinds of frames with "_[k]" and the like. */
    while (len < text.len && is_symbol_character(text.ptr[len]) &&
           !text_starts_with(text_from(text, len), "_[")) {
        len++;
    }
    return text_head(text, len);
}

void demangle(Buffer *out, Text symbol, Demangling form) {
    Text mangled = mangled_part(symbol);
    if (!mangled.len) {
        buffer_add(out, symbol);
        return;
    }
    task_poll(heap_task(out->heap));
    DemangledText output = {.text = buffer_room(out, LONGEST_DEMANGLED + mangled.len)};
    char *terminated = output.text + LONGEST_DEMANGLED;
    memcpy(terminated, mangled.ptr, mangled.len);
    terminated[mangled.len] = '\0';

    bool is_whole = form == DEMANGLE_WHOLE;
    bool shows_hash = is_whole && text_starts_with(mangled, "_Z");
    int options = is_whole ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    /* Rust's older symbols are valid C++ too, so it comes first. */
    if (try_demangler(&output, rust_demangle_callback, terminated, shows_hash ? DMGL_VERBOSE : 0) ||
        (is_quick_to_print(terminated, options) &&
         try_demangler(&output, cplus_demangle_v3_callback, terminated, options))) {
        out->len += output.len;
        symbol = text_between(text_end(mangled), text_end(symbol));
    }
    buffer_add(out, symbol);
}
