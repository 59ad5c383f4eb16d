#include "symbols/text_symbols.h"

#include "base/number.h"
#include "symbols/binary.h"

/* Each whole line is given with a NUL after it, and may be changed. A last one without an end is
 * still being written. */
static SymbolTable *read_lines(Heap *heap, int descriptor, void (*add)(SymbolTable *, char *)) {
    SymbolTable *table = symbol_table_new(heap);
    Buffer content = {.heap = heap};
    while (read_more(descriptor, &content)) {
    }
    char *end = content.data + content.len;
    for (char *line = content.data, *line_end = NULL;
         (line_end = memchr(line, '\n', (size_t)(end - line))); line = line_end + 1) {
        task_step(heap_task(heap));
        *line_end = '\0';
        add(table, line);
    }
    return table;
}

static bool take_hex_word(Text *line, uint64_t *value) {
    text_take_prefix(line, "0x");
    return take_hex(line, value) && text_take_prefix(line, " ");
}

/* The name is moved to the start, to leave room for two NULs: its own and its module's. */
static void add_kernel_symbol(SymbolTable *table, char *line) {
    Text rest = text_of(line);
    uint64_t address = 0;
    if (!take_hex_word(&rest, &address) || address == 0) {
        return;
    }
    Text type = text_take_word(&rest);
    Text name = text_take_word(&rest);
    Text module = text_take_word(&rest);
    if (type.len != 1 || !strchr("TtWwDdBb", type.ptr[0]) || name.len == 0 || name.ptr[0] == '$') {
        return;
    }
    memmove(line, name.ptr, name.len);
    line[name.len] = '\0';
    if (module.len) {
        memmove(line + name.len + 1, module.ptr, module.len);
    }
    line[name.len + 1 + module.len] = '\0';
    symbol_table_add(table, address, 0, (Symbol){.name = line, .limit = UINT64_MAX});
}

Text kallsyms_module(const Symbol *symbol) {
    return text_of(symbol->name + strlen(symbol->name) + 1);
}

SymbolTable *read_kallsyms(Heap *heap, int descriptor) {
    SymbolTable *table = read_lines(heap, descriptor, add_kernel_symbol);
    ranges_sort(heap, &table->ranges);
    /* The last symbol of the kernel or of a module does not reach to the next module. */
    for (size_t i = 0; i < table->ranges.count; i++) {
        const AddressRange *range = &table->ranges.items[i];
        Symbol *symbol = &table->symbols.items[range->id];
        if (i + 1 == table->ranges.count ||
            !text_equal(kallsyms_module(symbol),
                        kallsyms_module(&table->symbols.items[range[1].id]))) {
            symbol->limit = range->start - range->start % SMALLEST_PAGE + SMALLEST_PAGE;
        }
    }
    symbol_table_finish(table);
    return table;
}

static void add_jit_symbol(SymbolTable *table, char *line) {
    Text rest = text_of(line);
    uint64_t start = 0;
    uint64_t size = 0;
    if (take_hex_word(&rest, &start) && take_hex_word(&rest, &size) && rest.len) {
        symbol_table_add(table, start, size, (Symbol){.name = rest.ptr});
    }
}

SymbolTable *read_jit_map(Heap *heap, int descriptor) {
    SymbolTable *table = read_lines(heap, descriptor, add_jit_symbol);
    symbol_table_finish(table);
    return table;
}
