/* The lines of `perf script` that stand below a sample's heading. Texts point into the line. */
#ifndef PROFVTAB_FORMATS_PERF_FRAME_H
#define PROFVTAB_FORMATS_PERF_FRAME_H

#include "model/builder.h"

enum {
    PERF_ADDRESS_WIDTH = 16
};

/* "ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)]". What is not there is NO_TEXT. */
typedef struct {
    Text address;
    Text symbol;
    Text module;
    bool has_offset;
    bool is_inlined; /* then perf prints no module */
} PerfFrame;

/* What -F +srcline puts below a frame. */
typedef struct {
    Text file;
    int32_t line;
    bool is_inlined;
} PerfSource;

static inline Text perf_first_word(Text text) {
    return text_take_word(&text);
}

bool perf_is_address(Text word);

/* True if the line has an address in the column where a call chain has them. */
bool perf_is_indented_frame(Text line);

/* Takes any indentation. */
bool perf_parse_frame(Text line, PerfFrame *frame);

/* False for a line that is only a frame by its first word, as "add the rest" is. */
static inline bool perf_frame_is_certain(const PerfFrame *frame) {
    return frame->module.ptr || frame->has_offset || frame->is_inlined;
}

/* Stricter, for text that could be anything: a module must look like a path. */
bool perf_is_unmistakable_frame(Text text);

bool perf_parse_source(Text line, PerfSource *source);

/* Without the fields that perf prints after the frames: registers, branches, instructions. */
Text perf_without_trailer(Text text);

/* The same for a frame that shares its line with them. */
Text perf_frame_alone(Text text);

#endif
