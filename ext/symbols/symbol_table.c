#include "symbols/symbol_table.h"

#include "base/demangle.h"

SymbolTable *symbol_table_new(Heap *heap) {
    SymbolTable *table = HEAP_NEW(heap, SymbolTable);
    table->heap = heap;
    return table;
}

void symbol_table_add(SymbolTable *table, uint64_t start, uint64_t size, Symbol symbol) {
    task_step(heap_task(table->heap));
    AddressRange range = {start, start + size, (uint32_t)table->symbols.count, NO_ID};
    array_append(table->heap, &table->ranges, range);
    array_append(table->heap, &table->symbols, symbol);
    if (strcmp(symbol.name, "_text") == 0) {
        table->kernel_text = start;
    }
}

/* As in perf, the last symbol at an address reaches to the next if it has no size. Unlike there,
 * it stays in its section, so `_init` is not charged for the stubs that follow it. */
void symbol_table_finish(SymbolTable *table) {
    AddressRanges *ranges = &table->ranges;
    ranges_sort(table->heap, ranges);
    uint64_t sized_end = 0; /* of an alias that has a size */
    for (size_t i = 0; i < ranges->count; i++) {
        AddressRange *range = &ranges->items[i];
        uint64_t next = i + 1 < ranges->count ? range[1].start : UINT64_MAX;
        uint64_t limit = table->symbols.items[range->id].limit;
        if (range->end != range->start) {
            sized_end = range->end;
        } else if (next != range->start && limit > range->start) {
            uint64_t reach = next < limit ? next : limit;
            range->end = sized_end ? sized_end : reach;
        }
        sized_end = next == range->start ? sized_end : 0;
    }
    ranges_link(ranges);
}

static bool is_better_name(const char *name, const char *other) {
    size_t underscores = strspn(name, "_");
    size_t other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores
                                            : strlen(name) >= strlen(other);
}

/* It goes backwards, and of aliases that are as good the first wins. */
void symbol_table_name(const SymbolTable *table, uint32_t place, Buffer *name) {
    const AddressRange *ranges = table->ranges.items;
    Buffer alias = {.heap = name->heap};
    const Symbol *best = NULL;
    for (uint32_t at = place + 1; at-- > 0 && ranges[at].start == ranges[place].start;) {
        task_step(heap_task(name->heap));
        const Symbol *symbol = &table->symbols.items[ranges[at].id];
        if (ranges[at].end < ranges[place].end || (best && symbol->linkage < best->linkage)) {
            continue;
        }
        alias.len = 0;
        demangle(&alias, text_of(symbol->name), DEMANGLE_WITHOUT_PARAMETERS);
        if (!best || symbol->linkage > best->linkage ||
            is_better_name(buffer_string(&alias), buffer_string(name))) {
            best = symbol;
            name->len = 0;
            buffer_add(name, buffer_text(&alias));
        }
    }
    heap_free(alias.heap, alias.data);
}
