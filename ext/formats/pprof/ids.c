/* From the ids in a file to places in our arrays. */
#include "formats/pprof/pprof.h"

enum {
    /* An id is small if an array that reaches it stays in proportion to the records. */
    SMALL_ID_SLACK = 64 * KIB,
    SMALL_ID_FACTOR = 4,
};

void pprof_put_id(PprofFile *file, PprofIds *ids, uint64_t id, size_t place) {
    if (id < SMALL_ID_SLACK + SMALL_ID_FACTOR * place) {
        array_pad(file->heap, &ids->small, id + 1, NO_ID);
        ids->small.items[id] = (uint32_t)place;
    } else {
        *id_map_at(file->heap, &ids->large, id) = (uint32_t)place;
    }
}
