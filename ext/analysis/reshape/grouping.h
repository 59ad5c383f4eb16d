/* by= and spelling=: which functions become one node. */
#ifndef PROFVTAB_ANALYSIS_RESHAPE_GROUPING_H
#define PROFVTAB_ANALYSIS_RESHAPE_GROUPING_H

#include "analysis/reshape/shape.h"

typedef struct Grouper Grouper;

/* `grouped` is being built, and has the strings of `original`. */
Grouper *grouper_new(Heap *heap, const Profile *original, Profile *grouped, const Shape *shape);

/* How a function of `original` is spelled, as a string of `grouped`. */
StringId spelled_name(const Grouper *grouper, FunctionId function);

/* The function in `grouped` that a frame of `original` belongs to. */
FunctionId group_of(Grouper *grouper, Frame frame);

/* Fills `grouped`, with the costs and edges of a summary report. */
void group_summary(Grouper *grouper, const Metric *metric, Metric *grouped_metric);

/* Gives `grouped` the lines of a summary report. With by=line these are its nodes too, and it has
 * no edges: the report does not say which lines of a callee a call paid for. */
void group_summary_lines(Grouper *grouper, const Metric *metric, Metric *grouped_metric);

#endif
