/* bpftrace, BCC and DTrace all print a stack as indented lines, leaf first. */
#ifndef PROFVTAB_FORMATS_TRACERS_TRACERS_H
#define PROFVTAB_FORMATS_TRACERS_TRACERS_H

#include "read/format.h"

/* The stack that is being read. */
typedef struct {
    Heap *heap;
    Profile *profile;
    Text (*take_module)(Text *frame); /* leaves the name and offset; NULL if there are no modules */
    IdArray frames;
    StringTable lines;
    IdArray frames_of_lines;
} IndentedStack;

void indented_stack_add(IndentedStack *stack, Text line);
/* Leaves it empty for the next record. */
StackId indented_stack_take(IndentedStack *stack);
/* The same for a record that has no end, whose cost is lost. */
void indented_stack_lose(IndentedStack *stack, const Input *input);

/* For bids: the line of `head` that `place` is in. */
Text tracer_line_around(Text head, const char *place);
/* A line of a log in which another starts with `prefix`. */
Text tracer_line_without(Text prefix, Text line);

#endif
