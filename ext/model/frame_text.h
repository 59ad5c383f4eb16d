/* A frame spelled as one piece of text: "name", "name (file)" or "name (file:line)". */
#ifndef PROFVTAB_MODEL_FRAME_TEXT_H
#define PROFVTAB_MODEL_FRAME_TEXT_H

#include "model/builder.h"

typedef struct {
    Text name;
    Text file;    /* NO_TEXT if there is none */
    int32_t line; /* NO_LINE if there is none */
} FrameText;

/* What stands in brackets stays part of the name unless it looks like a place in a file. */
FrameText frame_text_split(Text text);

/* The other way round. A file that frame_text_split would not know for one is left out. */
void frame_text_add(Buffer *buffer, FrameText frame);

/* Turns each ";" from `start` on into ":", since it parts the frames of a stack. */
void frame_text_fit_in_stack(Buffer *buffer, size_t start);

/* Also knows "file:name:line", as Python's sampler and Austin write it. Other names have colons
 * too, so the file needs an extension or <brackets>, unless the frame `is_python`. */
FrameText frame_text_split_any(Text text, bool is_python);

/* The line is the one running, so it does not set functions apart. */
FrameId frame_text_intern(Profile *profile, FrameText parts);

#endif
