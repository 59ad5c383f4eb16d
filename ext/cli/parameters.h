/* The values that --set gives to the parameters of a user's SQL. */
#ifndef PROFVTAB_CLI_PARAMETERS_H
#define PROFVTAB_CLI_PARAMETERS_H

#include "base/buffer.h"

typedef struct {
    const char *name;  /* with its colon */
    const char *value; /* or NULL */
    bool is_number;
} SqlParameter;

typedef ARRAY(SqlParameter) SqlParameters;

/* Adds the parameter of "NAME=VALUE". */
void parameters_add(Heap *heap, SqlParameters *parameters, const char *assignment);

/* NULL if there is none. */
const SqlParameter *parameter_named(const SqlParameters *parameters, const char *name);

/* Fails if `sql` does not mention one of them, which would else be ignored. */
void parameters_check_use(Task *task, const SqlParameters *parameters, const char *sql);

#endif
