/* libdw turns a binary's tables into the rules for one address. They are kept, and applied here, so
 * libdw is asked once for each address and never calls back. */
#include "symbols/unwind.h"

#include "model/builder.h"

#if PROFVTAB_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>

#include "base/word.h"
#include "symbols/dwarf_reader.h"

enum {
    DEEPEST_EXPRESSION = 16,
    LONGEST_EXPRESSION = 64,
    OPERATIONS_OF_SIMPLE_RULE = 3, /* the room that dwarf_frame_register asks for */
};

typedef struct {
    unsigned machine; /* in an ELF header */
    unsigned registers;
    unsigned frame_pointer;
    unsigned stack_pointer;
    uint64_t address_mask; /* Arm signs return addresses in their top bits */
} UnwindAbi;

static const UnwindAbi ABIS[] = {
    [PROCESSOR_X86_64] = {.machine = EM_X86_64,
                          .registers = 17,
                          .frame_pointer = 6,
                          .stack_pointer = 7,
                          .address_mask = UINT64_MAX},
    [PROCESSOR_AARCH64] = {.machine = EM_AARCH64,
                           .registers = 32,
                           .frame_pointer = 29,
                           .stack_pointer = 31,
                           .address_mask = UINT64_MAX >> 16},
};

typedef struct {
    uint32_t first; /* in Unwinder.operations */
    uint32_t count;
} UnwindExpression;

/* Where the caller's value of a register is. Those without a rule are unchanged. */
typedef struct {
    unsigned number;
    UnwindExpression place;
} RegisterRule;

typedef enum {
    STEP_NONE, /* the outermost frame, or one that cannot be left */
    STEP_BY_RULES,
    STEP_BY_FRAME_POINTER,
} UnwindStepKind;

/* How to get from a frame at one address to its caller. */
typedef struct {
    MappedAddress at;
    UnwindStepKind kind;
    bool is_signal; /* the "caller" was interrupted */
    unsigned return_register;
    UnwindExpression frame_address;
    uint32_t first_rule;
    uint32_t rule_count;
} UnwindStep;

typedef struct {
    Binary *binary;
    Dwarf_CFI *eh_frame;
    bool has_sought_dwarf;
    DwarfReader *reader; /* NULL if there is no DWARF */
    Dwarf_CFI *debug_frame;
    Dwarf_Frame *frame; /* the last that libdw gave */
} UnwindTables;

struct Unwinder {
    Heap *heap;
    SymbolSearch *search;
    Profile *profile;
    ARRAY(UnwindTables *) tables; /* by MappingId */
    ARRAY(UnwindStep) steps;
    HashIndex step_index;
    ARRAY(RegisterRule) rules;
    ARRAY(Dwarf_Op) operations;
};

/* --- Reading the rules --- */

static void free_tables(void *block) {
    UnwindTables *tables = block;
    free(tables->frame);
    (void)dwarf_cfi_end(tables->eh_frame);
}

static bool is_for_machine(const Binary *binary, const UnwindAbi *abi) {
    GElf_Ehdr header;
    return gelf_getehdr(binary->elf, &header) && header.e_machine == abi->machine;
}

/* A heap frees its newest block first, so the tables go before their binary. */
static UnwindTables *open_tables(Unwinder *unwinder, const UnwindAbi *abi, MappingId id) {
    Profile *profile = unwinder->profile;
    const Mapping *mapping = profile_mapping(profile, id);
    Binary *binary = search_open_binary(unwinder->search, unwinder->heap, profile, mapping);
    UnwindTables *tables = heap_resource(unwinder->heap, sizeof *tables, free_tables);
    if (binary && is_for_machine(binary, abi)) {
        tables->binary = binary;
        errno = 0;
        tables->eh_frame = dwarf_getcfi_elf(binary->elf);
        if (!tables->eh_frame) {
            check_elfutils_memory(unwinder->heap);
        }
    } else if (mapping->kind == MAPPING_FILE) {
        profile_warn(profile, NO_POSITION,
                     "stacks cannot be unwound without %s as it was recorded, so they end there; "
                     "name a directory that has it with symbols=DIR",
                     profile_text(profile, mapping->path).ptr);
    }
    return tables;
}

static UnwindTables *tables_of(Unwinder *unwinder, const UnwindAbi *abi, MappingId id) {
    array_pad(unwinder->heap, &unwinder->tables, (size_t)id + 1, NULL);
    if (!unwinder->tables.items[id]) {
        unwinder->tables.items[id] = open_tables(unwinder, abi, id);
    }
    return unwinder->tables.items[id];
}

/* Go, and C without asynchronous tables, have only these. */
static Dwarf_CFI *debug_frame_of(Unwinder *unwinder, UnwindTables *tables) {
    if (!tables->has_sought_dwarf) {
        tables->has_sought_dwarf = true;
        Binary *file = search_open_dwarf(unwinder->search, unwinder->heap, tables->binary);
        if (file) {
            tables->reader = dwarf_reader_open(unwinder->heap, file, NULL);
            tables->debug_frame = dwarf_getcfi(tables->reader->dwarf);
            if (!tables->debug_frame) {
                check_elfutils_memory(unwinder->heap);
            }
        }
    }
    if (tables->reader) {
        dwarf_reader_resume(tables->reader);
    }
    return tables->debug_frame;
}

static bool find_frame(Unwinder *unwinder, UnwindTables *tables, Dwarf_CFI *table,
                       uint64_t address) {
    free(tables->frame);
    tables->frame = NULL;
    Dwarf_Frame *frame = NULL;
    errno = 0;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0) {
        check_elfutils_memory(unwinder->heap);
        return false;
    }
    tables->frame = frame;
    return true;
}

/* An empty expression has no value. */
static UnwindExpression keep_expression(Unwinder *unwinder, const Dwarf_Op *operations,
                                        size_t count) {
    UnwindExpression kept = {.first = (uint32_t)unwinder->operations.count};
    for (; count <= LONGEST_EXPRESSION && kept.count < count; kept.count++) {
        array_append(unwinder->heap, &unwinder->operations, operations[kept.count]);
    }
    return kept;
}

static void read_rules(Unwinder *unwinder, const UnwindAbi *abi, Dwarf_Frame *frame,
                       UnwindStep *step) {
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    errno = 0;
    step->return_register = (unsigned)dwarf_frame_info(frame, NULL, NULL, &step->is_signal);
    if (step->return_register >= abi->registers || dwarf_frame_cfa(frame, &operations, &count)) {
        check_elfutils_memory(unwinder->heap);
        return;
    }
    step->frame_address = keep_expression(unwinder, operations, count);
    step->first_rule = (uint32_t)unwinder->rules.count;
    for (unsigned number = 0; number < abi->registers; number++) {
        Dwarf_Op room[OPERATIONS_OF_SIMPLE_RULE];
        errno = 0;
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count)) {
            check_elfutils_memory(unwinder->heap);
            return;
        }
        /* libdw calls some unchanged registers undefined, so that counts only for this one. */
        if (number == step->return_register && !count && operations) {
            return;
        }
        if (count) {
            RegisterRule rule = {number, keep_expression(unwinder, operations, count)};
            array_append(unwinder->heap, &unwinder->rules, rule);
            step->rule_count++;
        }
    }
    step->kind = STEP_BY_RULES;
}

/* Code without tables is taken to keep a frame pointer, as perf takes it. A binary that is not at
 * hand most likely has tables and no frame pointer, so nothing is assumed of it. */
static UnwindStep read_step(Unwinder *unwinder, const UnwindAbi *abi, MappedAddress at) {
    task_poll(heap_task(unwinder->heap));
    UnwindStep step = {.at = at};
    UnwindTables *tables = tables_of(unwinder, abi, at.mapping);
    const Mapping *mapping = profile_mapping(unwinder->profile, at.mapping);
    uint64_t linked = 0;
    if (!tables->binary) {
        step.kind = mapping->kind == MAPPING_FILE ? STEP_NONE : STEP_BY_FRAME_POINTER;
    } else if (!linked_address(&tables->binary->segments, mapping, at.address, &linked)) {
        step.kind = STEP_NONE;
    } else if (find_frame(unwinder, tables, tables->eh_frame, linked) ||
               find_frame(unwinder, tables, debug_frame_of(unwinder, tables), linked)) {
        read_rules(unwinder, abi, tables->frame, &step);
    } else {
        step.kind = STEP_BY_FRAME_POINTER;
    }
    return step;
}

static const UnwindStep *step_at(Unwinder *unwinder, const UnwindAbi *abi, MappedAddress at) {
    uint64_t hash = hash_mix(hash_mix(0, at.mapping), at.address);
    HashProbe probe = hash_probe(&unwinder->step_index, hash);
    for (uint32_t id; hash_next(&probe, &id);) {
        const UnwindStep *step = &unwinder->steps.items[id];
        if (step->at.mapping == at.mapping && step->at.address == at.address) {
            return step;
        }
    }
    UnwindStep step = read_step(unwinder, abi, at);
    array_append(unwinder->heap, &unwinder->steps, step);
    hash_insert(unwinder->heap, &unwinder->step_index, hash, (uint32_t)unwinder->steps.count - 1);
    return &array_last(&unwinder->steps);
}

/* --- Applying them --- */

typedef struct {
    const UnwindAbi *abi;
    Text stack;
    uint64_t stack_start;
    uint64_t instruction;
    Registers registers;
    uint64_t frame_address;
} UnwindState;

static bool get_register(const Registers *registers, uint64_t number, uint64_t *value) {
    if (number >= DUMPED_REGISTERS || !(registers->known >> number & 1)) {
        return false;
    }
    *value = registers->values[number];
    return true;
}

static void set_register(Registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= 1U << number;
}

static bool read_stack(const UnwindState *state, uint64_t address, uint64_t *value) {
    uint64_t offset = address - state->stack_start;
    if (offset >= state->stack.len || state->stack.len - offset < WORD_SIZE) {
        return false;
    }
    *value = word_at(state->stack.ptr + offset);
    return true;
}

/* For the operations that take nothing from the expression's stack. */
static bool load_operand(const UnwindState *state, const Dwarf_Op *operation, uint64_t *value) {
    unsigned atom = operation->atom;
    if (atom == DW_OP_call_frame_cfa) {
        *value = state->frame_address;
        return true;
    }
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        *value = atom - DW_OP_lit0;
        return true;
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        *value = operation->number;
        return true;
    }
    uint64_t number = operation->number;
    uint64_t offset = atom == DW_OP_bregx ? operation->number2 : 0;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        number = atom - DW_OP_breg0;
        offset = operation->number;
    } else if (atom != DW_OP_bregx && atom != DW_OP_regx) {
        return false;
    }
    if (!get_register(&state->registers, number, value)) {
        return false;
    }
    *value += offset;
    return true;
}

/* Those that the rules of PLT stubs, signal frames and aligned stacks use. */
static bool combine(unsigned atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_shl:
        *left = right < WORD_SIZE * CHAR_BIT ? *left << right : 0;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

static bool evaluate(const Unwinder *unwinder, const UnwindState *state,
                     UnwindExpression expression, uint64_t *result) {
    uint64_t values[DEEPEST_EXPRESSION];
    size_t depth = 0;
    for (size_t i = 0; i < expression.count; i++) {
        const Dwarf_Op *operation = &unwinder->operations.items[expression.first + i];
        bool is_sound = true;
        if (depth && operation->atom == DW_OP_plus_uconst) {
            values[depth - 1] += operation->number;
        } else if (depth && operation->atom == DW_OP_deref) {
            is_sound = read_stack(state, values[depth - 1], &values[depth - 1]);
        } else if (depth < DEEPEST_EXPRESSION && load_operand(state, operation, &values[depth])) {
            depth++;
        } else if (operation->atom != DW_OP_stack_value) {
            is_sound =
                depth >= 2 && combine(operation->atom, &values[depth - 2], values[depth - 1]);
            depth--;
        }
        if (!is_sound) {
            return false;
        }
    }
    *result = depth ? values[depth - 1] : 0;
    return depth > 0;
}

static void apply_rule(const Unwinder *unwinder, const UnwindState *state, const RegisterRule *rule,
                       Registers *caller) {
    uint64_t value = 0;
    if (evaluate(unwinder, state, rule->place, &value)) {
        unsigned last = unwinder->operations.items[rule->place.first + rule->place.count - 1].atom;
        if (last == DW_OP_stack_value || last == DW_OP_regx || read_stack(state, value, &value)) {
            set_register(caller, rule->number, value);
            return;
        }
        /* In an epilogue, the rules still name the slots of registers that have been popped. */
        if (value < state->stack_start) {
            return;
        }
    }
    caller->known &= ~(1U << rule->number);
}

static bool step_by_rules(const Unwinder *unwinder, UnwindState *state, const UnwindStep *step) {
    /* On x86-64 this is the instruction pointer, which the rules of PLT stubs read. */
    if (state->abi->machine == EM_X86_64) {
        set_register(&state->registers, step->return_register, state->instruction);
    }
    if (!evaluate(unwinder, state, step->frame_address, &state->frame_address)) {
        return false;
    }
    Registers caller = state->registers;
    set_register(&caller, state->abi->stack_pointer, state->frame_address);
    for (size_t i = 0; i < step->rule_count; i++) {
        apply_rule(unwinder, state, &unwinder->rules.items[step->first_rule + i], &caller);
    }
    state->registers = caller;
    return get_register(&caller, step->return_register, &state->instruction);
}

static bool step_by_frame_pointer(UnwindState *state) {
    const UnwindAbi *abi = state->abi;
    uint64_t frame = 0;
    uint64_t outer = 0;
    if (!get_register(&state->registers, abi->frame_pointer, &frame) ||
        frame < state->registers.values[abi->stack_pointer] || !read_stack(state, frame, &outer) ||
        !read_stack(state, frame + WORD_SIZE, &state->instruction)) {
        return false;
    }
    state->registers.known = 0;
    set_register(&state->registers, abi->frame_pointer, outer);
    set_register(&state->registers, abi->stack_pointer, frame + 2 * WORD_SIZE);
    return true;
}

/* False if there is no caller to be found. */
static bool take_step(const Unwinder *unwinder, UnwindState *state, const UnwindStep *step) {
    uint64_t instruction = state->instruction;
    uint64_t stack_pointer = state->registers.values[state->abi->stack_pointer];
    bool has_stepped = (step->kind == STEP_BY_RULES && step_by_rules(unwinder, state, step)) ||
                       (step->kind == STEP_BY_FRAME_POINTER && step_by_frame_pointer(state));
    if (!has_stepped) {
        return false;
    }
    state->instruction &= state->abi->address_mask;
    return state->instruction != instruction ||
           state->registers.values[state->abi->stack_pointer] != stack_pointer;
}

size_t unwind_stack(Unwinder *unwinder, const StackDump *dump, uint64_t *addresses, size_t most) {
    const UnwindAbi *abi = &ABIS[dump->processor];
    UnwindState state = {
        .abi = abi,
        .stack = dump->stack,
        .stack_start = dump->registers.values[abi->stack_pointer],
        .instruction = dump->instruction,
        .registers = dump->registers,
    };
    addresses[0] = dump->instruction;
    size_t count = 0;
    /* A call can be the last instruction of its function, so a caller is at the byte before. */
    uint64_t back = 0;
    for (MappedAddress at;
         count < most && dump->locate(dump->process, state.instruction - back, &at);) {
        const UnwindStep *step = step_at(unwinder, abi, at);
        addresses[count++] = state.instruction - (step->is_signal ? 0 : back);
        if (!take_step(unwinder, &state, step)) {
            break;
        }
        back = step->is_signal ? 0 : 1;
    }
    return count ? count : 1;
}

#else

struct Unwinder {
    Heap *heap;
    SymbolSearch *search;
    Profile *profile;
};

size_t unwind_stack(Unwinder *unwinder, const StackDump *dump, uint64_t *addresses, size_t most) {
    (void)unwinder;
    (void)most;
    addresses[0] = dump->instruction;
    return 1;
}

#endif

Unwinder *unwinder_new(Heap *heap, SymbolSearch *search, Profile *profile) {
    Unwinder *unwinder = HEAP_NEW(heap, Unwinder);
    *unwinder = (Unwinder){.heap = heap, .search = search, .profile = profile};
    if (!PROFVTAB_ELFUTILS) {
        profile_warn(profile, NO_POSITION,
                     "this build has no libdw to unwind stacks, so samples lack their callers; "
                     "convert the file with: perf script > perf.txt");
    }
    return unwinder;
}
