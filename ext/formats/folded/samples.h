/* Turns the lines that are known to be stacks into a profile's samples. */
#ifndef PROFVTAB_FORMATS_FOLDED_SAMPLES_H
#define PROFVTAB_FORMATS_FOLDED_SAMPLES_H

#include "formats/folded/line.h"

typedef struct FoldedSamples FoldedSamples;

FoldedSamples *folded_samples_new(Heap *scratch, Profile *profile);

/* Settles that a number before the last one is part of a name. */
void folded_samples_use_one_count(FoldedSamples *samples);

/* How many lines there have been, if all had two counts; else 0. */
size_t folded_samples_pair_count(const FoldedSamples *samples);

void folded_samples_add(FoldedSamples *samples, const FoldedLine *line);

bool folded_samples_has_frame(const FoldedSamples *samples, Text frame);

void folded_samples_finish(FoldedSamples *samples);

#endif
