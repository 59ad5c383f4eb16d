#include "stream/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "stream/unpack.h"

enum {
    TAR_MAGIC_OFFSET = 257,
    LEAST_TO_UNPACK_AHEAD = MIB,
};

typedef struct {
    Heap *heap; /* for the result */
    Task *task;
    Archive *archive;
    MemberStore *store;
    Stream *source;
    struct archive *library;
    locale_t utf8;
    Buffer name;
    Buffer hard_link;       /* the member that the entry is another name for, if any */
    bool has_source_failed; /* the task's fault says why */
    size_t source_size;
    char source_block[STREAM_BLOCK_SIZE];
    char member_block[STREAM_BLOCK_SIZE];
} ArchiveReader;

static bool has_tar_magic(Text head, Text magic) {
    return head.len > TAR_MAGIC_OFFSET &&
           text_equal(text_head(text_from(head, TAR_MAGIC_OFFSET), magic.len), magic);
}

/* Each magic ends in a NUL, which no text has. */
static bool starts_a_tar(Text head) {
    static const char POSIX[] = "ustar";
    static const char GNU[] = "ustar  ";
    return has_tar_magic(head, (Text){POSIX, sizeof POSIX}) ||
           has_tar_magic(head, (Text){GNU, sizeof GNU});
}

bool starts_an_archive(Text head) {
    return starts_a_tar(head) || text_starts_with(head, "PK\3\4") ||
           text_starts_with(head, "PK\5\6");
}

static void read_source_block(void *argument) {
    ArchiveReader *reader = argument;
    reader->source_size = stream_read(reader->source, reader->source_block, STREAM_BLOCK_SIZE);
}

/* libarchive calls this, so no failure may jump out of it. */
static la_ssize_t give_source_block(struct archive *library, void *argument, const void **block) {
    (void)library;
    ArchiveReader *reader = argument;
    if (reader->has_source_failed || !task_try(reader->task, read_source_block, reader)) {
        reader->has_source_failed = true;
        return ARCHIVE_FATAL;
    }
    *block = reader->source_block;
    return (la_ssize_t)reader->source_size;
}

static _Noreturn void fail_as_damaged(const ArchiveReader *reader, const char *cause) {
    task_fail(reader->task, "the archive is cut off or damaged (%.*s); get the whole file",
              QUOTED(text_trim(text_of(cause ? cause : "no cause given"))));
}

static void check_library(const ArchiveReader *reader, bool has_succeeded) {
    if (reader->has_source_failed) {
        task_fail_again(reader->task);
    }
    if (has_succeeded) {
        return;
    }
    if (archive_errno(reader->library) == ENOMEM) {
        task_fail_memory(reader->task);
    }
    fail_as_damaged(reader, archive_error_string(reader->library));
}

static void open_tar(ArchiveReader *reader) {
    struct archive *library = reader->library;
    check_library(reader, archive_read_support_format_tar(library) == ARCHIVE_OK);
    /* Else a block of zeros would hide all that follows it. */
    int status = archive_read_set_format_option(library, "tar", "read_concatenated_archives", "1");
    check_library(reader, status == ARCHIVE_OK);
    status = archive_read_open(library, reader, NULL, give_source_block, NULL);
    check_library(reader, status == ARCHIVE_OK);
}

/* Only the list at a zip's end says which members count, and which are links. */
static void open_zip(ArchiveReader *reader, Heap *scratch) {
    Buffer whole = {.heap = scratch};
    for (size_t count = 1; count; whole.len += count) {
        char *room = buffer_room(&whole, STREAM_BLOCK_SIZE);
        count = stream_read(reader->source, room, STREAM_BLOCK_SIZE);
    }
    struct archive *library = reader->library;
    check_library(reader, archive_read_support_format_zip_seekable(library) == ARCHIVE_OK);
    check_library(reader, archive_read_open_memory(library, whole.data, whole.len) == ARCHIVE_OK);
}

/* NULL at the end. libarchive spells names for the thread's locale, which is the host's choice. */
static struct archive_entry *next_entry(ArchiveReader *reader) {
    struct archive_entry *entry = NULL;
    locale_t hosts = uselocale(reader->utf8);
    int status = archive_read_next_header(reader->library, &entry);
    bool is_entry = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    const char *name = is_entry ? archive_entry_pathname(entry) : NULL;
    const char *hard_link = is_entry ? archive_entry_hardlink(entry) : NULL;
    (void)uselocale(hosts);
    check_library(reader, name || status == ARCHIVE_EOF);
    reader->name.len = 0;
    add_member_name(&reader->name, text_of(name));
    reader->hard_link.len = 0;
    add_member_name(&reader->hard_link, text_of(hard_link));
    return name ? entry : NULL;
}

static StoredMember *store_content(ArchiveReader *reader) {
    StoredMember *member = member_begin(reader->store);
    for (;;) {
        task_poll(reader->task);
        la_ssize_t count =
            archive_read_data(reader->library, reader->member_block, STREAM_BLOCK_SIZE);
        check_library(reader, count >= 0);
        if (count == 0) {
            return member;
        }
        member_append(member, (Text){reader->member_block, (size_t)count});
    }
}

/* Of two members with one name the later counts, as when they are extracted. */
static void add_entry(ArchiveReader *reader, struct archive_entry *entry) {
    if (archive_entry_is_encrypted(entry)) {
        task_fail(reader->task, "the archive is encrypted; unpack it first");
    }
    ListedMember listed = {
        .modified = {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)},
        .is_special = archive_entry_filetype(entry) != AE_IFREG,
    };
    StoredMember *content = store_content(reader);
    if (archive_entry_filetype(entry) == AE_IFDIR || reader->name.len == 0) {
        return;
    }
    /* GNU tar writes a file that it meets again as a link to itself. */
    if (text_equal(buffer_text(&reader->hard_link), buffer_text(&reader->name))) {
        return;
    }
    Archive *archive = reader->archive;
    StringId target = strings_find(&archive->list.names, buffer_text(&reader->hard_link));
    if (target != NO_STRING) {
        const ListedMember *first = &archive->list.members.items[target - 1];
        listed.is_second_name = !first->is_special || first->is_second_name;
        listed.is_special = true;
    }
    StringId id = strings_intern(reader->heap, &archive->list.names, buffer_text(&reader->name));
    array_pad(reader->heap, &archive->list.members, id, listed);
    array_pad(reader->heap, &archive->contents, id, content);
    archive->list.members.items[id - 1] = listed;
    archive->contents.items[id - 1] = content;
}

/* libarchive takes a tar that stops between two members for a whole one. */
static bool has_end_mark(const ArchiveReader *reader) {
    return archive_filter_bytes(reader->library, 0) > archive_read_header_position(reader->library);
}

static void close_reader(void *block) {
    ArchiveReader *reader = block;
    (void)archive_read_free(reader->library);
    if (reader->utf8) {
        freelocale(reader->utf8);
    }
}

static Text peek(Stream *stream, char head[ARCHIVE_HEAD_SIZE]) {
    size_t size = 0;
    for (size_t count = 1; count && size < ARCHIVE_HEAD_SIZE; size += count) {
        count = stream_read(stream, head + size, ARCHIVE_HEAD_SIZE - size);
    }
    stream_give_back(stream, (Text){head, size});
    return (Text){head, size};
}

static Archive *read_archive(Heap *heap, Stream *origin, Stream *source, bool is_tar, int threads) {
    Heap *scratch = task_scratch(heap_task(heap));
    ArchiveReader *reader = heap_resource(scratch, sizeof *reader, close_reader);
    reader->heap = heap;
    reader->task = heap_task(heap);
    reader->name.heap = reader->hard_link.heap = scratch;
    reader->archive = HEAP_NEW(heap, Archive);
    reader->store = member_store_new(heap, scratch, origin->expected_size);
    reader->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    reader->library = archive_read_new();
    if (!reader->library) {
        task_fail_memory(reader->task);
    }
    bool is_much_to_unpack = source != origin && origin->expected_size >= LEAST_TO_UNPACK_AHEAD;
    reader->source = is_much_to_unpack && threads > 1 ? stream_ahead(scratch, source) : source;
    if (is_tar) {
        open_tar(reader);
    } else {
        open_zip(reader, scratch);
    }
    for (struct archive_entry *entry = NULL; (entry = next_entry(reader));) {
        add_entry(reader, entry);
    }
    /* Before the end, another thread may be at work on `source`. */
    bool is_packing_cut = reader->source->has_ended && source->cut_packing;
    if (is_packing_cut || (is_tar && !has_end_mark(reader))) {
        fail_as_damaged(reader, "its end is missing");
    }
    MemberList *list = &reader->archive->list;
    list->sorted = strings_in_order(heap, &list->names);
    return reader->archive;
}

Archive *archive_load(Heap *heap, Stream *origin, int threads) {
    char room[ARCHIVE_HEAD_SIZE];
    Stream *source = origin;
    Text head = peek(source, room);
    for (int depth = 0; depth < MAX_PACKINGS && packing_of(head) != PACKING_NONE; depth++) {
        source = stream_unpacked(source, packing_of(head), origin);
        head = peek(source, room);
    }
    if (!starts_an_archive(head)) {
        return NULL;
    }
    return read_archive(heap, origin, source, starts_a_tar(head), threads);
}
