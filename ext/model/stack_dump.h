/* A thread's registers and the top of its stack, in which ext/symbols finds the callers. */
#ifndef PROFVTAB_MODEL_STACK_DUMP_H
#define PROFVTAB_MODEL_STACK_DUMP_H

#include "model/addresses.h"

typedef enum {
    PROCESSOR_OTHER,
    PROCESSOR_X86_64,
    PROCESSOR_AARCH64,
} Processor;

enum {
    DUMPED_REGISTERS = 32
};

/* By DWARF's numbers. */
typedef struct {
    uint64_t values[DUMPED_REGISTERS];
    uint32_t known; /* a bit for each */
} Registers;

/* An address as its mapping counts them. */
typedef struct {
    MappingId mapping;
    uint64_t address;
} MappedAddress;

typedef struct {
    Processor processor;
    uint64_t instruction; /* the address of the one that was running */
    Registers registers;
    Text stack; /* from the stack pointer up */
    /* False for an address outside the process's code. */
    bool (*locate)(const void *process, uint64_t address, MappedAddress *mapped);
    const void *process;
} StackDump;

#endif
