#include "base/demangle.h"

#include <libiberty/demangle.h>

enum {
    LONGEST_DEMANGLED = 64 * KIB, /* a short symbol can stand for gigabytes */
    FIRST_NON_ASCII = 0x80,
};

typedef int Demangler(const char *symbol, int options, demangle_callbackref add, void *output);

typedef struct {
    char *text;
    size_t len;
    Demangler *demangler;
    jmp_buf exit;
} DemangledText;

static bool is_ascii(char c) {
    return (unsigned char)c < FIRST_NON_ASCII;
}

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
    /* Rust's older symbols are valid C++ too, so it comes first. */
    if (try_demangler(&output, rust_demangle_callback, terminated, shows_hash ? DMGL_VERBOSE : 0) ||
        try_demangler(&output, cplus_demangle_v3_callback, terminated,
                      is_whole ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS)) {
        out->len += output.len;
        symbol = text_between(text_end(mangled), text_end(symbol));
    }
    buffer_add(out, symbol);
}
