/* Gives each function a file. perf names only the file of the running line, which can lie in code
 * that was inlined from elsewhere, so files do not tell functions apart. */
#include "formats/perf/perf.h"

typedef struct {
    StringId file; /* NO_STRING while two files are level */
    bool is_source;
    uint32_t lines;
} PerfHome;

/* C++'s own headers have no extension. */
static bool is_header(Text file) {
    static const char *const EXTENSIONS[] = {".h",   ".hh",  ".hpp", ".hxx", ".h++", ".H",
                                             ".cuh", ".tcc", ".inl", ".ipp", ".inc", ".def"};
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (text_ends_with(file, EXTENSIONS[i])) {
            return true;
        }
    }
    const char *dot = text_find_last_char(file, '.');
    return !dot || text_find_char(text_between(dot, text_end(file)), '/');
}

/* Called each time that a file is found to have one more of the function's lines. */
static void offer(PerfHome *home, PerfHome other) {
    if (other.is_source != home->is_source ? other.is_source : other.lines > home->lines) {
        *home = other;
    } else if (other.is_source == home->is_source && other.lines == home->lines) {
        home->file = NO_STRING;
    }
}

void perf_set_files_of_functions(Profile *profile, Heap *scratch) {
    PerfHome *homes = HEAP_ARRAY(scratch, PerfHome, profile->functions.count + 1);
    IdMap line_counts = {0};
    profile->has_sampled_files = true;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const Frame *frame = &profile->frames.items[i];
        if (frame->file) {
            uint32_t *lines =
                id_map_at(scratch, &line_counts, id_pair(frame->function, frame->file));
            *lines = *lines == NO_ID ? 1 : *lines + 1;
            bool is_source = !is_header(profile_text(profile, frame->file));
            offer(&homes[frame->function], (PerfHome){frame->file, is_source, *lines});
        }
    }
    for (size_t i = 0; i < profile->frames.count; i++) {
        Frame *frame = &profile->frames.items[i];
        StringId file = homes[frame->function].file;
        profile->functions.items[frame->function].file = file;
        frame->file = frame->file == file ? NO_STRING : frame->file;
    }
}
