/* A row becomes a sample when the last of its children has been read. */
#include "formats/macos/macos.h"

/* The share of a total that adding doubles can get wrong. */
static const double SUM_ERROR = 1e-12;

static void check_sum(IndentedTree *tree, const IndentedRow *row, double self) {
    double missing = row->total.value - row->children.value - self;
    double error = row->total.error + row->children.error + row->self.error;
    if (missing > error) {
        /* Less than the top row's last digit is no more than rounding has already lost. */
        tree->missing += missing;
        profile_note(tree->profile, tree->missing > tree->path.items[0].total.error, row->line,
                     "this row's total is more than its own cost and the rows below it; the tree "
                     "is cut, inverted or was copied without its hidden rows");
    } else if (-missing > error) {
        profile_lose(tree->profile, row->line,
                     "this row's total is less than its own cost and the rows below it; the tree "
                     "is inverted or damaged");
    }
}

static void close_row(IndentedTree *tree) {
    Profile *profile = tree->profile;
    const IndentedRow *row = &tree->path.items[--tree->path.count];
    double self = row->self.value;
    if (isnan(self)) {
        double rest = row->total.value - row->children.value;
        self = rest > row->total.value * SUM_ERROR ? rest : 0;
    }
    check_sum(tree, row, self);
    if (self > 0) {
        SampleId sample = profile_add_sample(profile, row->stack);
        sample_set_context(profile, sample, profile_intern_context(profile, row->context));
        metric_add_value(profile, tree->metric, sample, self);
        if (tree->time) {
            metric_add_value(profile, tree->time, sample, self * tree->interval);
        }
    }
    if (tree->path.count) {
        RoundedCost *siblings = &array_last(&tree->path).children;
        siblings->value += row->total.value;
        siblings->error += row->total.error;
    }
}

static void close_rows_from(IndentedTree *tree, size_t indent) {
    while (tree->path.count && array_last(&tree->path).indent >= indent) {
        task_step(heap_task(tree->scratch));
        close_row(tree);
    }
}

IndentedRow *indented_tree_add(IndentedTree *tree, size_t indent, int64_t line) {
    close_rows_from(tree, indent);
    IndentedRow row = {.indent = indent, .line = line, .context = tree->context, .self = {NAN, 0}};
    if (tree->path.count) {
        const IndentedRow *parent = &array_last(&tree->path);
        row.stack = parent->stack;
        row.context = parent->context;
        if (indent != parent->indent + tree->step) {
            profile_lose(tree->profile, line,
                         "this row is not one level below another; its caller is missing");
        }
    }
    array_append(tree->scratch, &tree->path, row);
    return &array_last(&tree->path);
}

void indented_tree_end(IndentedTree *tree) {
    close_rows_from(tree, 0);
}
