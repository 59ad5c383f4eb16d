/* The JVM's names of classes and methods, spelled as `jfr view` spells them. */
#include "formats/jfr/jfr.h"

enum {
    LONGEST_KNOWN_METHOD = 1024 /* bytes; many methods can share one long name */
};

static bool is_separator(char c) {
    return c == '/' || c == '.';
}

/* A hidden class's name ends in a serial number or an address, which differs in the next run. */
static Text without_identity(Text name) {
    static const char lambda[] = "$$Lambda";
    const char *found = text_find(name, lambda);
    if (found) {
        return text_between(name.ptr, found + strlen(lambda));
    }
    for (size_t i = 0; i < name.len; i++) {
        bool may_precede = is_separator(name.ptr[i]) || name.ptr[i] == '+';
        if (may_precede && text_starts_with(text_from(name, i + 1), "0x")) {
            return text_head(name, i);
        }
    }
    size_t end = name.len;
    while (end && is_digit(name.ptr[end - 1])) {
        end--;
    }
    bool has_number = end && end < name.len && is_separator(name.ptr[end - 1]);
    return has_number ? text_head(name, end - 1) : name;
}

static Text without_package(Text name) {
    size_t start = name.len;
    while (start && !is_separator(name.ptr[start - 1])) {
        start--;
    }
    return text_from(name, start);
}

static void add_dotted(Buffer *out, Text name) {
    size_t start = out->len;
    buffer_add(out, name);
    for (size_t i = start; i < out->len; i++) {
        if (out->data[i] == '/') {
            out->data[i] = '.';
        }
    }
}

static Text primitive_name(Text letter) {
    static const char *const letters[] = {"B", "C", "D", "F", "I", "J", "S", "Z"};
    static const char *const names[] = {"byte", "char", "double", "float",
                                        "int",  "long", "short",  "boolean"};
    size_t place = text_place_among(letter, letters, COUNT_OF(letters));
    return place < COUNT_OF(names) ? text_of(names[place]) : letter;
}

/* Takes one type, such as "[J" or "Ljava/util/Map$Entry;", from a descriptor. */
static void add_type(Buffer *out, Text *descriptor, bool keeps_package) {
    size_t dimensions = 0;
    while (text_take_prefix(descriptor, "[")) {
        dimensions++;
    }
    Text name = text_take_head(descriptor, 1);
    if (text_is(name, "L") && text_take_field(descriptor, ';', &name)) {
        name = without_identity(name);
        add_dotted(out, keeps_package ? name : without_package(name));
    } else {
        buffer_add(out, primitive_name(name));
    }
    for (; dimensions; dimensions--) {
        buffer_add(out, text_of("[]"));
    }
}

void jfr_add_class_name(Buffer *name, Text recorded) {
    if (text_starts_with(recorded, "[")) {
        add_type(name, &recorded, true);
    } else {
        add_dotted(name, without_identity(recorded));
    }
}

static void add_parameters(Task *task, Buffer *name, Text descriptor) {
    if (!text_take_prefix(&descriptor, "(")) {
        return;
    }
    buffer_add_char(name, '(');
    for (const char *comma = ""; descriptor.len && descriptor.ptr[0] != ')'; comma = ", ") {
        task_step(task);
        buffer_add_string(name, comma);
        add_type(name, &descriptor, false);
    }
    buffer_add_char(name, ')');
}

static FunctionId intern_function(Profile *profile, Text class_name, Text method, Text descriptor,
                                  Buffer *name) {
    name->len = 0;
    method = method.len ? method : text_of("[unknown]");
    StringId module = NO_STRING;
    /* async-profiler gives native code this impossible type, and its library for a class. */
    if (text_ends_with(descriptor, ")L;")) {
        module = profile_optional_string(profile, class_name);
        buffer_add(name, method);
    } else {
        jfr_add_class_name(name, class_name);
        const char *dot = text_find_last_char(buffer_text(name), '.');
        if (dot) {
            module = profile_optional_string(profile, text_between(name->data, dot));
        }
        if (name->len) {
            buffer_add_char(name, '.');
        }
        buffer_add(name, method);
        add_parameters(heap_task(profile->heap), name, descriptor);
    }
    Function function = function_named(profile_string(profile, buffer_text(name)));
    function.module = module;
    return profile_intern_function(profile, function);
}

FunctionId jfr_function(Profile *profile, JfrNames *names, Text class_name, Text method,
                        Text descriptor) {
    Buffer *text = &names->text;
    if (class_name.len + method.len + descriptor.len > LONGEST_KNOWN_METHOD) {
        return intern_function(profile, class_name, method, descriptor, text);
    }
    uint16_t lengths[] = {(uint16_t)class_name.len, (uint16_t)method.len};
    text->len = 0;
    buffer_add(text, (Text){(const char *)lengths, sizeof lengths});
    buffer_add(text, class_name);
    buffer_add(text, method);
    buffer_add(text, descriptor);
    StringId known = strings_intern(text->heap, &names->known_methods, buffer_text(text));
    array_pad(text->heap, &names->functions, (size_t)known + 1, NO_ID);
    FunctionId *function = &names->functions.items[known];
    if (*function == NO_ID) {
        *function = intern_function(profile, class_name, method, descriptor, text);
    }
    return *function;
}
