/* Finding each profile in a file, and its format, from the content. */
#ifndef PROFVTAB_READ_DETECT_H
#define PROFVTAB_READ_DETECT_H

#include "read/format.h"

typedef struct Detector Detector;

typedef struct {
    const Format *format; /* NULL if the file has no more */
    bool is_weak;
    Input *input; /* as the format's reader expects it */
} Detection;

/* `input` is fresh from input_open. `named` is the only format to look for, or NULL. */
Detector *detector_new(Heap *heap, Input *input, const Format *named);

/* Call it again when the reader has returned. `heap` must last while that reads. The first call
 * fails with FAULT_NOT_PROFILE if it finds nothing that we read. */
Detection detect_next(Detector *detector, Heap *heap);

#endif
