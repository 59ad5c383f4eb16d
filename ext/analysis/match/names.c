#include "analysis/match/names.h"

#include "base/number.h"
#include "model/place.h"

#define ANONYMOUS "???"

enum {
    RUST_HASH_DIGITS = 16
};

static const char *const GENERIC_NAMES[] = {
    ANONYMOUS,  "loop",      "for-loop",   "(anonymous)", "<anonymous>",
    "<lambda>", "<genexpr>", "<listcomp>", "<dictcomp>",  "<setcomp>",
    "fn",       "",          "[unknown]",
};

static const char *const CUSTOMARY_NAMES[] = {
    "go", "lp", "iter", "recur", "aux", "helper", "inner", "wrapper", "constructor", "<module>",
};

/* After these a number says which algorithm or type is meant. */
static const char *const WORDS_WITH_NUMBERS[] = {
    "sha",  "md",   "crc",   "adler", "aes",  "blake", "murmur", "fnv",
    "base", "utf",  "latin", "int",   "uint", "float", "posit",  "log",
    "exp",  "atan", "vec",   "mat",   "ipv",  "http",  "v",
};

static const char *const CLONE_MARKS[] = {
    ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".__uniq.", ".specialized.",
};

static const char *const RACKET_EXTENSIONS[] = {".rkt", ".rktl", ".ss", ".scm", ".scrbl"};

static bool take_any_suffix(Text *text, const char *const *suffixes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_take_suffix(text, suffixes[i])) {
            return true;
        }
    }
    return false;
}

static Text take_last_run(Text *text, bool (*belongs)(char)) {
    Text whole = *text;
    while (text->len && belongs(text->ptr[text->len - 1])) {
        text->len--;
    }
    return text_from(whole, text->len);
}

static bool take_compiler_suffix(Text *name) {
    Text rest = *name;
    if (take_last_run(&rest, is_hex_digit).len == RUST_HASH_DIGITS &&
        text_take_suffix(&rest, "::h")) {
        *name = rest;
        return true;
    }
    rest = *name;
    if (take_last_run(&rest, is_digit).len &&
        take_any_suffix(&rest, CLONE_MARKS, COUNT_OF(CLONE_MARKS))) {
        *name = rest;
        return true;
    }
    return false;
}

/* Racket's own expander has no sources, so a function with no place at all may be Racket's. */
static bool may_be_racket(const Identity *function) {
    Text file = function->file;
    if (!file.len) {
        return !function->module.len;
    }
    return take_any_suffix(&file, RACKET_EXTENSIONS, COUNT_OF(RACKET_EXTENSIONS));
}

static bool is_counter_part(char c) {
    return is_digit(c) || c == '_';
}

static bool ends_with_word_for_numbers(Text stem) {
    text_take_suffix(&stem, "-");
    return text_is_one_of(take_last_run(&stem, is_letter), WORDS_WITH_NUMBERS,
                          COUNT_OF(WORDS_WITH_NUMBERS));
}

/* Macros number the names that they make: f8, temp68_2. */
static Suffix take_counter(Text *name) {
    Text stem = *name;
    Text counter = take_last_run(&stem, is_counter_part);
    if (!counter.len || !is_digit(counter.ptr[0]) || !stem.len ||
        ends_with_word_for_numbers(stem)) {
        return SUFFIX_NONE;
    }
    *name = stem;
    int64_t number = 0;
    if (!parse_unsigned(counter, &number)) {
        return SUFFIX_COUNTER;
    }
    bool is_power_of_two = (number & (number - 1)) == 0;
    bool is_chosen = number < DECIMAL_BASE || is_power_of_two || text_ends_with(stem, "-");
    return is_chosen ? SUFFIX_CHOSEN_NUMBER : SUFFIX_COUNTER;
}

static NameKind kind_of(Text name) {
    if (text_is_one_of(name, GENERIC_NAMES, COUNT_OF(GENERIC_NAMES))) {
        return NAME_GENERIC;
    }
    bool is_special_method = text_starts_with(name, "__") && text_ends_with(name, "__");
    if (is_special_method || text_is_one_of(name, CUSTOMARY_NAMES, COUNT_OF(CUSTOMARY_NAMES))) {
        return NAME_CUSTOMARY;
    }
    return NAME_OWN;
}

static bool is_location(Text name) {
    Place place = NOWHERE;
    return parse_place(name, &place) && place.line != NO_LINE && is_digit(name.ptr[name.len - 1]);
}

Name match_read_name(const Identity *function) {
    Text text = function->name;
    Name name = {.path = function->file};
    if (is_location(text)) {
        /* One report can have both a ??? and a location for one place. */
        name.stem = hash_string(ANONYMOUS);
        name.whole = hash_mix(name.stem, 1);
        name.kind = NAME_GENERIC;
        return name;
    }
    Text path = path_of_module_body(text);
    if (path.len) {
        name.whole = hash_text(text_between(text_base_name(path).ptr, text_end(text)));
        name.stem = name.whole;
        name.path = name.path.len ? name.path : path;
        name.kind = NAME_CUSTOMARY; /* many directories have a main.rkt */
        return name;
    }
    name.whole = hash_text(text);
    name.kind = kind_of(text);
    while (take_compiler_suffix(&text)) {
        name.suffix = SUFFIX_COMPILER;
    }
    if (name.suffix == SUFFIX_NONE && may_be_racket(function)) {
        name.suffix = take_counter(&text);
    }
    name.stem = name.suffix == SUFFIX_NONE ? name.whole : hash_text(text);
    return name;
}
