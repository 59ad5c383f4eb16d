#include "catalog/source.h"

#include <errno.h>
#include <limits.h>

#include "base/number.h"
#include "source/glob.h"
#include "source/resolve.h"
#include "source/system_error.h"
#include "source/tags.h"
#include "stream/digest.h"
#include "syntax/json.h"

static const char BLOB_PREFIX[] = "blob:";
/* Tables show a name that is not UTF-8 as Latin-1, whose letters start with one of these. */
static const char LATIN1_LEAD_BYTES[] = "\xc2\xc3";

void add_blob_name(Buffer *name, Text bytes) {
    buffer_add_string(name, BLOB_PREFIX);
    buffer_add_string(name, digest_of(bytes).hex);
}

bool source_is_in_blob(const Source *source) {
    return text_starts_with(source_archive(source), BLOB_PREFIX);
}

/* Recognises "blob:DIGEST", alone or before "#N" or "/". */
static bool parse_blob_name(Text text, Text *name, uint32_t *part) {
    *name = text_head(text, strlen(BLOB_PREFIX) + DIGEST_LENGTH);
    if (!text_take_prefix(&text, BLOB_PREFIX) || text.len < DIGEST_LENGTH) {
        return false;
    }
    for (size_t i = 0; i < DIGEST_LENGTH; i++) {
        if (!is_hex_digit(text.ptr[i])) {
            return false;
        }
    }
    text = text_from(text, DIGEST_LENGTH);
    int64_t number = 0;
    bool has_part = text_take_prefix(&text, "#");
    if (has_part && (!take_unsigned(&text, &number) || number < 1 || number > UINT32_MAX)) {
        return false;
    }
    *part = (uint32_t)number;
    return text.len == 0 || (!has_part && text.ptr[0] == '/');
}

typedef struct {
    Heap *heap;
    Shelf *shelf;
    Text source;
    Text blob;
    const char *root;
    const ReadOptions *options;
    Sources sources;
} Expansion;

static void add_source(Expansion *expansion, Source source) {
    source.options = expansion->options;
    array_append(expansion->heap, &expansion->sources, source);
}

static FoundFile named_file(Heap *heap, Text name, uint32_t part) {
    const char *path = heap_string(heap, name);
    return (FoundFile){.path = path, .real_path = path, .part = part, .is_named = true};
}

static bool names_a_file(Task *task, Text source, const char *root) {
    if (source.len >= PATH_MAX) {
        return false;
    }
    Buffer path = {.heap = task_scratch(task)};
    buffer_add(&path, source);
    return path_resolve(&path, root).kind != PATH_UNKNOWN;
}

/* Appends the members that `file` stands for, or else the file. `shelved` is NULL for no archive.
 */
static void look_inside(Heap *heap, FoundFile file, const ShelvedArchive *shelved,
                        FoundFiles *files) {
    if (shelved && shelved->archive) {
        members_find(heap, &shelved->archive->list, &file, files);
        return;
    }
    Text inside = text_of(file.inside);
    file.inside = NULL;
    if (shelved) {
        file.archive_fault = heap_string(heap, text_of(shelved->fault));
    } else if (inside.len) {
        if (!file.is_named || glob_has_wildcards(inside)) {
            return;
        }
        Buffer path = {.heap = heap};
        buffer_printf(&path, "%s%s", file.path, inside.ptr);
        file = named_file(heap, buffer_text(&path), 0);
        file.error = ENOTDIR;
    }
    array_append(heap, files, file);
}

static FoundFiles find_files(const Expansion *expansion, const char *glob) {
    Heap *heap = expansion->heap;
    FoundFiles found = {0};
    FoundFiles files = {0};
    files_find(heap, glob, expansion->root, &found);
    for (size_t i = 0; i < found.count; i++) {
        FoundFile file = found.items[i];
        const ShelvedArchive *shelved =
            file.inside ? shelf_file(expansion->shelf, expansion->root, text_of(file.real_path))
                        : NULL;
        look_inside(heap, file, shelved, &files);
    }
    heap_free(heap, found.items);
    return files;
}

static void expand_path(Expansion *expansion, Text path) {
    Heap *heap = expansion->heap;
    if (path.len == 0 || text_find_char(path, '\0')) {
        task_fail(heap_task(heap), "the source is %s; give a path, a directory, a glob or a BLOB",
                  path.len ? "text with a NUL in it" : "empty");
    }
    Text blob_name;
    uint32_t part = 0;
    bool is_blob = parse_blob_name(path, &blob_name, &part);
    const ShelvedArchive *blob_archive =
        is_blob && !part ? shelf_blob(expansion->shelf, blob_name, expansion->blob) : NULL;
    if (is_blob && !blob_archive) {
        FoundFile file = named_file(heap, part ? blob_name : path, part);
        add_source(expansion, (Source){.file = file, .is_blob = true});
        return;
    }
    Text tag_pattern = NO_TEXT;
    Buffer glob = {.heap = heap};
    if (has_tag_keys(path) && !names_a_file(heap_task(heap), path, expansion->root)) {
        tag_pattern = heap_text(heap, path);
        add_source_as_glob(&glob, path);
    } else {
        buffer_add(&glob, path);
    }
    FoundFiles files = {0};
    if (blob_archive) {
        FoundFile blob = named_file(heap, blob_name, 0);
        blob.inside = buffer_string(&glob) + blob_name.len;
        look_inside(heap, blob, blob_archive, &files);
    } else {
        files = find_files(expansion, buffer_string(&glob));
    }
    if (files.count == 0) {
        add_source(expansion, (Source){.file = named_file(heap, path, 0), .matches_nothing = true});
    }
    for (size_t i = 0; i < files.count; i++) {
        add_source(expansion, (Source){.file = files.items[i], .tag_pattern = tag_pattern});
    }
    heap_free(heap, files.items);
}

/* A glob can start with a bracket too, but hardly with one of these after it. */
static bool is_json_array(Text source) {
    source = text_trim(source);
    if (!text_take_prefix(&source, "[")) {
        return false;
    }
    source = text_trim_start(source);
    return text_starts_with(source, "\"") || text_is(source, "]") ||
           text_starts_with(source, "null");
}

Text source_after_json_array(Text source) {
    if (!is_json_array(source)) {
        return source;
    }
    bool is_in_string = false;
    for (size_t i = 0; i < source.len; i++) {
        char c = source.ptr[i];
        if (c == '\\') {
            i++;
        } else if (c == '"') {
            is_in_string = !is_in_string;
        } else if (c == ']' && !is_in_string) {
            return text_from(source, i + 1);
        }
    }
    return text_from(source, source.len);
}

static void expand_json_array(void *argument) {
    Expansion *expansion = argument;
    Task *task = heap_task(expansion->heap);
    Json *json =
        json_open(task_scratch(task), input_from_text(task_scratch(task), expansion->source));
    json_enter_array(json);
    while (json_next_item(json)) {
        if (json_peek(json) == JSON_NULL) {
            json_skip(json);
        } else {
            expand_path(expansion, json_string(json));
        }
    }
    if (json_peek(json) != JSON_END) {
        task_fail(task, "text follows the closing bracket; remove it");
    }
}

Sources sources_expand(Heap *heap, Shelf *shelf, Text source, Text blob, const char *root,
                       const ReadOptions *options) {
    Task *task = heap_task(heap);
    Expansion expansion = {.heap = heap,
                           .shelf = shelf,
                           .source = source,
                           .blob = blob,
                           .root = root,
                           .options = options};
    if (!is_json_array(source) || names_a_file(task, source, root)) {
        expand_path(&expansion, source);
    } else if (!task_try(task, expand_json_array, &expansion)) {
        task_fail_at(task, task->fault.kind, NO_POSITION, "the JSON array of paths: %s",
                     task->fault.message);
    }
    return expansion.sources;
}

void sources_remove_repeats(Task *task, Sources *sources) {
    if (sources->count < 2) {
        return;
    }
    Heap *heap = heap_child(task_scratch(task));
    StringTable paths = {0};
    IdMap first_with = {0}; /* by path and part */
    StringId *path_ids = HEAP_ARRAY(heap, StringId, sources->count);
    for (uint32_t i = 0; i < sources->count; i++) {
        const FoundFile *file = &sources->items[i].file;
        path_ids[i] = strings_intern(heap, &paths, text_of(file->real_path));
        uint32_t *first = id_map_at(heap, &first_with, id_pair(path_ids[i], file->part));
        if (*first == NO_ID) {
            *first = i;
        }
        /* A file that was named must be a profile, even if a glob found it first. */
        sources->items[*first].file.is_named |= file->is_named;
        task_step(task);
    }
    size_t kept = 0;
    for (uint32_t i = 0; i < sources->count; i++) {
        uint32_t part = sources->items[i].file.part;
        bool is_first = id_map_get(&first_with, id_pair(path_ids[i], part)) == i;
        bool is_covered = part && id_map_get(&first_with, id_pair(path_ids[i], 0)) != NO_ID;
        if (is_first && !is_covered) {
            sources->items[kept++] = sources->items[i];
        }
    }
    sources->count = kept;
    heap_release(heap);
}

static bool may_be_made_by_per(const Source *source) {
    const char *mark = strrchr(source->file.path, '#');
    return (source->matches_nothing || source->file.error == ENOENT) && mark && strchr(mark, '=');
}

void source_describe_problem(const Source *source, Buffer *message) {
    if (strchr(source->file.path, '\n')) {
        buffer_add_string(message, "no such file; to read a report that is in a text value, "
                                   "pass CAST(value AS BLOB)");
    } else if (source->file.archive_fault) {
        buffer_add_string(message, source->file.archive_fault);
    } else if (may_be_made_by_per(source)) {
        buffer_add_string(message, "no such file; a profile that per= has made can only be a "
                                   "table's whole source, with its read_options");
    } else if (source->matches_nothing) {
        buffer_add_string(message, "no files found, so no profile; check the path or the pattern");
    } else {
        buffer_add_string(message, system_error_message(source->file.error));
        if (source->file.error == ENOENT && strpbrk(source->file.path, LATIN1_LEAD_BYTES)) {
            buffer_add_string(message,
                              ", or if the file's name is not UTF-8, rename it or use a glob");
        }
    }
}
