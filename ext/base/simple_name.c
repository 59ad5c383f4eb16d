#include "base/simple_name.h"

enum {
    RUST_HASH_DIGITS = 16,
};

typedef struct {
    Text rest;
    Buffer *out;
    size_t start;        /* in `out`, after any words such as "virtual thunk to " */
    size_t name_start;   /* in `out`, after what may be a return type */
    bool is_in_name;     /* arguments or parameters can follow */
    bool is_qualified;   /* it has "::" or template arguments, unlike a phrase */
    bool is_conversion;  /* in "operator unsigned long", whose spaces part nothing */
    bool has_parameters; /* so any return type is behind us */
    bool returns_function;
} Simplifying;

static bool is_name_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || c == '~' || c == '\'' ||
           !is_ascii(c);
}

static Text take_identifier(Text *text) {
    return text_take_while(text, is_name_character);
}

/* The first of `prefixes` that the text starts with, or NO_TEXT. */
static Text take_any(Text *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_take_prefix(text, prefixes[i])) {
            return text_of(prefixes[i]);
        }
    }
    return NO_TEXT;
}

static Text take_operator_sign(Text *text) {
    static const char *const signs[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]",     "<<",        ">>",    "<=",   ">=", "==",
        "!=",  "&&",  "||",  "++",  "--", "->",     "+=",        "-=",    "*=",   "/=", "%=",
        "&=",  "|=",  "^=",  "<",   ">",  "=",      "!",         "+",     "-",    "*",  "/",
        "%",   "&",   "|",   "^",   ",",  " new[]", " delete[]", "\"\" ", "\"\"",
    };
    return take_any(text, signs, COUNT_OF(signs));
}

/* From an opening bracket to its partner; empty if it has none. Inside other brackets, "<" and ">"
 * may be comparisons, and are not counted. */
static Text take_bracketed(Text *text) {
    Text rest = *text;
    size_t angles = 0;
    size_t others = 0;
    do {
        Text word = take_identifier(&rest);
        if (text_is(word, "operator")) {
            (void)take_operator_sign(&rest);
        }
        if (word.len || text_take_prefix(&rest, "->")) {
            continue;
        }
        char c = text_take_head(&rest, 1).ptr[0];
        if (c == '(' || c == '[' || c == '{') {
            others++;
        } else if (others) {
            others -= c == ')' || c == ']' || c == '}';
        } else if (c == '<') {
            angles++;
        } else if (c == '>') {
            angles--;
        }
    } while (rest.len && (angles || others));
    return angles || others ? NO_TEXT : text_take_head(text, text->len - rest.len);
}

/* For brackets that are part of the name: {lambda(int)#1}, <Vec<T> as Drop>. */
static bool keep_bracketed(Simplifying *work) {
    Text inside = take_bracketed(&work->rest);
    work->is_in_name = inside.len > 0;
    while (inside.len) {
        Text word = take_identifier(&inside);
        buffer_add(work->out, word.len ? word : text_take_head(&inside, 1));
        bool has_arguments = (word.len && text_starts_with(inside, "<")) ||
                             (text_is(word, "lambda") && text_starts_with(inside, "("));
        if (has_arguments && !take_bracketed(&inside).len) {
            return false;
        }
    }
    return work->is_in_name;
}

static void read_word(Simplifying *work) {
    Text word = take_identifier(&work->rest);
    if (text_is(word, "non") && text_take_prefix(&work->rest, "-virtual")) {
        word = text_between(word.ptr, work->rest.ptr);
    }
    buffer_add(work->out, word);
    work->is_in_name = true;
    if (text_is(word, "operator")) {
        Text sign = take_operator_sign(&work->rest);
        buffer_add(work->out, sign);
        work->is_conversion = !sign.len;
        if (sign.len && text_starts_with(work->rest, " <")) {
            work->rest = text_from(work->rest, 1);
        }
    } else if (text_is(word, "decltype")) {
        work->rest = text_trim_start(work->rest);
        if (text_starts_with(work->rest, "(")) {
            (void)take_bracketed(&work->rest);
        }
    } else if ((text_is(word, "to") || text_is(word, "for")) &&
               text_take_prefix(&work->rest, " ")) {
        buffer_add_char(work->out, ' ');
        work->start = work->name_start = work->out->len;
        work->is_in_name = false;
    }
}

static bool read_parameters(Simplifying *work) {
    static const char *const qualifiers[] = {" const", " volatile", " restrict",
                                             " &&",    " &",        " noexcept"};
    if (!take_bracketed(&work->rest).len) {
        return false;
    }
    while (take_any(&work->rest, qualifiers, COUNT_OF(qualifiers)).len) {
    }
    work->has_parameters = true;
    work->is_conversion = false;
    if (work->returns_function && text_starts_with(work->rest, ")")) {
        work->rest = NO_TEXT;
    }
    return !work->rest.len || text_starts_with(work->rest, "::");
}

static bool read_scope_mark(Simplifying *work) {
    static const char *const names_in_angles[] = {"<impl ", "<lambda", "<unnamed", "<init>",
                                                  "<clinit>"};
    work->is_qualified = true;
    Text next = work->rest;
    if (take_any(&next, names_in_angles, COUNT_OF(names_in_angles)).len) {
        buffer_add_string(work->out, "::");
        return keep_bracketed(work);
    }
    /* Rust writes arguments as f::<T>. */
    if (!text_starts_with(work->rest, "<")) {
        buffer_add_string(work->out, "::");
        work->is_in_name = false;
    }
    return true;
}

/* What stands between the words of a type, or between a return type and the name. */
static bool read_gap(Simplifying *work) {
    Text gap = text_take_head(&work->rest, 1);
    buffer_add(work->out, gap);
    if (!work->is_conversion) {
        work->name_start = work->out->len;
        work->is_in_name = false;
        work->returns_function |= text_is(gap, "(");
    }
    return !work->has_parameters || work->is_conversion;
}

/* False for what neither language would write there. */
static bool read_part(Simplifying *work) {
    Text rest = work->rest;
    if (is_name_character(rest.ptr[0])) {
        read_word(work);
        return true;
    }
    if (text_take_prefix(&work->rest, "::")) {
        return read_scope_mark(work);
    }
    switch (rest.ptr[0]) {
    case '<':
        work->is_qualified = true;
        return work->is_in_name ? take_bracketed(&work->rest).len > 0
                                : keep_bracketed(work) && text_starts_with(work->rest, "::");
    case '(':
        if (work->is_in_name) {
            return read_parameters(work);
        }
        if (text_starts_with(rest, "(*") || text_starts_with(rest, "(&")) {
            return read_gap(work);
        }
        return text_starts_with(rest, "(anonymous ") && keep_bracketed(work);
    case '{':
        return keep_bracketed(work);
    case '[':
        return text_starts_with(rest, "[abi:") && take_bracketed(&work->rest).len > 0;
    case ' ':
    case '*':
    case '&':
        return read_gap(work);
    default:
        return false;
    }
}

static bool simplify(Buffer *out, Text name) {
    Simplifying work = {.rest = name, .out = out, .start = out->len, .name_start = out->len};
    while (work.rest.len) {
        task_step(heap_task(out->heap));
        if (!read_part(&work)) {
            return false;
        }
    }
    if (work.name_start == work.start) {
        return true;
    }
    /* Without parameters no return type is printed, so the first words are something else. */
    if (work.has_parameters) {
        memmove(out->data + work.start, out->data + work.name_start, out->len - work.name_start);
        out->len -= work.name_start - work.start;
    }
    return work.is_qualified;
}

static size_t count_last(Text text, bool (*is_wanted)(char)) {
    size_t count = 0;
    while (count < text.len && is_wanted(text.ptr[text.len - 1 - count])) {
        count++;
    }
    return count;
}

/* ".isra.0" and ".cold", of which the latter could also end a name of Go's or Python's. */
static bool take_clone_suffix(Text *name, bool is_native) {
    static const char *const numbered[] = {".isra.", ".constprop.", ".part.",
                                           ".cold.", ".lto_priv.",  ".llvm."};
    Text rest = *name;
    bool is_cold = text_take_suffix(&rest, ".cold");
    size_t digits = count_last(rest, is_digit);
    Text stem = text_head(rest, rest.len - digits);
    for (size_t i = 0; digits && i < COUNT_OF(numbered); i++) {
        if (text_take_suffix(&stem, numbered[i]) && stem.len) {
            *name = stem;
            return true;
        }
    }
    *name = is_native ? rest : *name;
    return is_native && is_cold;
}

static Text without_suffixes(Text name) {
    const char *clone = text_find(name, " [clone .");
    name = clone ? text_between(name.ptr, clone) : name;
    bool is_native = text_find(name, "::") != NULL;
    while (take_clone_suffix(&name, is_native)) {
    }
    size_t digits = count_last(name, is_hex_digit);
    Text stem = text_head(name, name.len - digits);
    return digits == RUST_HASH_DIGITS && text_take_suffix(&stem, "::h") ? stem : name;
}

/* What a profiler or linker has put after the name: "@plt", or a mark such as "_[k]". */
static Text ending_of(Text name) {
    const char *start = text_find_char(name, '@');
    if (!start && name.len > strlen("_[k]") && text_ends_with(name, "]")) {
        start = text_find(text_from(name, name.len - strlen("_[k]")), "_[");
    }
    return start ? text_between(start, text_end(name)) : NO_TEXT;
}

void add_simple_name(Buffer *out, Text name) {
    size_t start = out->len;
    Text ending = ending_of(name);
    if (simplify(out, without_suffixes(text_head(name, name.len - ending.len))) &&
        out->len > start) {
        buffer_add(out, ending);
    } else {
        out->len = start;
        buffer_add(out, name);
    }
}
