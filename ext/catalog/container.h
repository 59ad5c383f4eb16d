/* The memory limit of the container, or other Linux control group, that this process is in. */
#ifndef PROFVTAB_CATALOG_CONTAINER_H
#define PROFVTAB_CATALOG_CONTAINER_H

#include <stdint.h>

/* In bytes; INT64_MAX if there is none. `top` is the directory that has "proc" and "sys", without
 * a slash at its end. */
int64_t container_memory_limit(const char *top);

#endif
