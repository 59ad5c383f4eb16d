#include "text/markup.h"

#include "base/number.h"
#include "base/utf8.h"
#include "text/rewrite.h"

enum {
    LONGEST_ENTITY = sizeof "&#x0010ffff;",
    NO_BREAK_SPACE = 0xA0,
    LAST_CODE_POINT = 0x10FFFF,
};

typedef enum {
    ELEMENT_INLINE,
    ELEMENT_CELL,  /* stands apart from the next */
    ELEMENT_BLOCK, /* has lines of its own */
    ELEMENT_BREAK,
} ElementLayout;

typedef struct {
    const char *name;
    ElementLayout layout;
} Element;

static const Element ELEMENTS[] = {
    {"span", ELEMENT_INLINE},   {"a", ELEMENT_INLINE},         {"b", ELEMENT_INLINE},
    {"i", ELEMENT_INLINE},      {"u", ELEMENT_INLINE},         {"em", ELEMENT_INLINE},
    {"strong", ELEMENT_INLINE}, {"code", ELEMENT_INLINE},      {"tt", ELEMENT_INLINE},
    {"samp", ELEMENT_INLINE},   {"kbd", ELEMENT_INLINE},       {"font", ELEMENT_INLINE},
    {"mark", ELEMENT_INLINE},   {"wbr", ELEMENT_INLINE},       {"img", ELEMENT_INLINE},
    {"td", ELEMENT_CELL},       {"th", ELEMENT_CELL},          {"br", ELEMENT_BREAK},
    {"div", ELEMENT_BLOCK},     {"p", ELEMENT_BLOCK},          {"pre", ELEMENT_BLOCK},
    {"tr", ELEMENT_BLOCK},      {"table", ELEMENT_BLOCK},      {"tbody", ELEMENT_BLOCK},
    {"thead", ELEMENT_BLOCK},   {"li", ELEMENT_BLOCK},         {"ul", ELEMENT_BLOCK},
    {"ol", ELEMENT_BLOCK},      {"blockquote", ELEMENT_BLOCK}, {"hr", ELEMENT_BLOCK},
    {"h1", ELEMENT_BLOCK},      {"h2", ELEMENT_BLOCK},         {"h3", ELEMENT_BLOCK},
    {"h4", ELEMENT_BLOCK},      {"details", ELEMENT_BLOCK},    {"summary", ELEMENT_BLOCK},
    {"section", ELEMENT_BLOCK}, {"article", ELEMENT_BLOCK},    {"textarea", ELEMENT_BLOCK},
    {"html", ELEMENT_BLOCK},    {"head", ELEMENT_BLOCK},       {"body", ELEMENT_BLOCK},
    {"title", ELEMENT_BLOCK},   {"meta", ELEMENT_BLOCK},       {"link", ELEMENT_BLOCK},
    {"style", ELEMENT_BLOCK},   {"script", ELEMENT_BLOCK},     {"!doctype", ELEMENT_BLOCK},
};

typedef struct {
    const Element *element;
    bool is_closing;
    size_t size;
} HtmlTag;

/* In small letters or in capitals. <Table> and <B> are more likely the arguments of a template. */
static bool is_spelling_of(Text name, const char *element) {
    bool is_capitals = name.len > 1 && name.ptr[0] < 'a' && name.ptr[1] < 'a';
    size_t i = 0;
    for (; i < name.len && element[i]; i++) {
        int wanted = is_capitals && is_letter(element[i]) ? element[i] - 'a' + 'A' : element[i];
        if (name.ptr[i] != wanted) {
            return false;
        }
    }
    return i == name.len && !element[i];
}

static const Element *take_element(Text *text) {
    size_t length = text_starts_with(*text, "!") ? 1 : 0;
    while (length < text->len && (is_letter(text->ptr[length]) || is_digit(text->ptr[length]))) {
        length++;
    }
    Text name = text_head(*text, length);
    *text = text_from(*text, length);
    for (size_t i = 0; i < COUNT_OF(ELEMENTS); i++) {
        if (is_spelling_of(name, ELEMENTS[i].name)) {
            return &ELEMENTS[i];
        }
    }
    return NULL;
}

/* `text` starts with "<". A tag stays on one line. */
static bool read_tag(Text text, HtmlTag *tag) {
    Text rest = text_from(text, 1);
    tag->is_closing = text_take_prefix(&rest, "/");
    tag->element = take_element(&rest);
    if (!tag->element || !rest.len ||
        (rest.ptr[0] != '>' && rest.ptr[0] != ' ' && rest.ptr[0] != '/')) {
        return false;
    }
    for (size_t i = 0; i < rest.len && rest.ptr[i] != '<' && rest.ptr[i] != '\n'; i++) {
        if (rest.ptr[i] == '>') {
            tag->size = text.len - rest.len + i + 1;
            return true;
        }
    }
    return false;
}

static bool starts_with_block(Text head) {
    HtmlTag tag;
    head = text_trim_start(head);
    return text_starts_with(head, "<") && read_tag(head, &tag) &&
           tag.element->layout == ELEMENT_BLOCK &&
           !text_starts_with(text_from(head, tag.size), ";");
}

/* A function's name can hold a tag, as a regular expression's does, but seldom ends a line so. */
static bool is_telling_tag(Text text) {
    HtmlTag tag;
    bool may_tell = text_starts_with(text, "</") || text_starts_with(text, "<br") ||
                    text_starts_with(text, "<BR");
    if (!may_tell || !read_tag(text, &tag)) {
        return false;
    }
    Text after = text_from(text, tag.size);
    if (tag.element->layout == ELEMENT_BREAK) {
        return !text_starts_with(after, ";") && !text_starts_with(after, "::");
    }
    return !after.len || after.ptr[0] == '\n' || after.ptr[0] == '<';
}

bool markup_is_web_page(Text head) {
    if (starts_with_block(head)) {
        return true;
    }
    for (const char *bracket; (bracket = text_find_char(head, '<'));) {
        head = text_between(bracket, text_end(head));
        if (is_telling_tag(head)) {
            return true;
        }
        head = text_from(head, 1);
    }
    return false;
}

static void drop_tag(Rewrite *rewrite) {
    HtmlTag tag;
    if (!read_tag(rewrite->rest, &tag)) {
        rewrite_keep(rewrite, 1);
        return;
    }
    ElementLayout layout = tag.element->layout;
    bool follows_text = rewrite_size(rewrite) ? rewrite->out[-1] != '\n' : tag.is_closing;
    bool ends_line = layout == ELEMENT_BREAK || (layout == ELEMENT_BLOCK && follows_text);
    if (ends_line && !text_starts_with(text_from(rewrite->rest, tag.size), "\n")) {
        rewrite_replace(rewrite, tag.size, '\n');
    } else if (layout == ELEMENT_CELL && tag.is_closing && follows_text) {
        rewrite_replace(rewrite, tag.size, ' ');
    } else {
        rewrite_drop(rewrite, tag.size);
    }
}

size_t markup_drop_tags(char *block, size_t size) {
    return rewrite_each(block, size, '<', drop_tag);
}

static const struct {
    const char *spelling;
    char character;
} ENTITIES[] = {
    {"&lt;", '<'},   {"&gt;", '>'},    {"&amp;", '&'},
    {"&quot;", '"'}, {"&apos;", '\''}, {"&nbsp;", ' '},
};

static bool take_numbered_entity(Text *text, uint64_t *code_point) {
    if (text_take_prefix(text, "&#x") || text_take_prefix(text, "&#X")) {
        return take_hex(text, code_point) && text_take_prefix(text, ";");
    }
    int64_t decimal = 0;
    if (!text_take_prefix(text, "&#") || !take_unsigned(text, &decimal)) {
        return false;
    }
    *code_point = (uint64_t)decimal;
    return text_take_prefix(text, ";");
}

static void decode_entity(Rewrite *rewrite) {
    for (size_t i = 0; i < COUNT_OF(ENTITIES); i++) {
        if (text_starts_with(rewrite->rest, ENTITIES[i].spelling)) {
            rewrite_replace(rewrite, strlen(ENTITIES[i].spelling), ENTITIES[i].character);
            return;
        }
    }
    Text rest = text_head(rewrite->rest, LONGEST_ENTITY);
    uint64_t code_point = 0;
    if (!take_numbered_entity(&rest, &code_point) || code_point < '\t' ||
        code_point > LAST_CODE_POINT) {
        rewrite_keep(rewrite, 1);
        return;
    }
    /* No character is longer than the shortest entity. */
    rewrite_drop(rewrite, (size_t)(rest.ptr - rewrite->rest.ptr));
    rewrite->out +=
        utf8_encode(code_point == NO_BREAK_SPACE ? ' ' : (uint32_t)code_point, rewrite->out);
}

size_t markup_decode_entities(char *block, size_t size) {
    return rewrite_each(block, size, '&', decode_entity);
}
