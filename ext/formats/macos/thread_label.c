/* How Instruments names a thread, in its window and in what it exports. */
#include "base/number.h"
#include "formats/macos/macos.h"

/* " (shop, pid: 70)", where the program's name can have brackets of its own. */
static void take_process(Text *label, int64_t *pid) {
    Text rest = *label;
    int64_t number = 0;
    if (!text_take_suffix(&rest, ")") || !parse_unsigned(text_take_last_word(&rest), &number) ||
        !text_ends_with(text_trim_end(rest), ", pid:")) {
        return;
    }
    for (size_t open = 1; open && rest.len; rest.len--) {
        char last = rest.ptr[rest.len - 1];
        open += last == ')';
        open -= last == '(';
    }
    *label = rest;
    *pid = number;
}

bool macos_parse_thread(Profile *profile, Text label, Context *context) {
    int64_t pid = context->pid;
    take_process(&label, &pid);
    Text number = text_take_last_word(&label);
    if (text_take_prefix(&number, "(")) {
        text_take_suffix(&number, ")");
    }
    Text name = text_trim(label);
    uint64_t tid = 0;
    if (!name.len || !text_take_prefix(&number, "0x") || !take_hex(&number, &tid) || number.len ||
        tid > INT64_MAX) {
        return false;
    }
    context->pid = pid;
    context->tid = (int64_t)tid;
    context->thread = profile_string(profile, name);
    return true;
}
