/* Puts records in the order of time. perf empties one processor's buffer after another, and marks
 * the end of each such round. Rounds overlap, but nothing after the end of one is older than the
 * newest record of the round before it. So only two rounds are held. */
#include "formats/perf_data/perf_data.h"

static void apply(PerfData *data, PerfAttributes *event, const PerfRecord *record) {
    if (record->type == RECORD_SAMPLE) {
        perf_data_read_sample(data, event, record);
    } else if (record->type == RECORD_DEFERRED_CHAIN) {
        perf_data_read_deferred_chain(data, record);
    } else {
        perf_data_read_change(data, record);
    }
}

void perf_data_enqueue(PerfData *data, const PerfRecord *record) {
    PerfQueue *queue = &data->queue;
    PerfAttributes *event = perf_data_event_of(data, record);
    uint64_t time = perf_data_time_of(event, record);
    /* What was there before the recording began has no time. */
    if ((time == 0 || time == UINT64_MAX) && !queue->holds_all) {
        apply(data, event, record);
        return;
    }
    Buffer *bytes = &queue->rounds[queue->round];
    PerfQueued queued = {time, event, (uint32_t)bytes->len, queue->round};
    buffer_add(bytes, (Text){record->body.ptr - RECORD_HEADER_SIZE, record->size});
    array_append(data->heap, &queue->records, queued);
    queue->is_unsorted |= time < queue->newest;
    queue->newest = time > queue->newest ? time : queue->newest;
}

static bool is_earlier(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const PerfQueued *)a)->time < ((const PerfQueued *)b)->time;
}

static void apply_until(PerfData *data, uint64_t time) {
    PerfQueue *queue = &data->queue;
    if (queue->is_unsorted) {
        array_sort(data->heap, &queue->records, is_earlier, NULL);
        queue->is_unsorted = false;
    }
    PerfQueued *records = queue->records.items;
    size_t done = 0;
    for (; done < queue->records.count && records[done].time <= time; done++) {
        task_step(data->task);
        const PerfQueued *queued = &records[done];
        PerfRecord record = perf_record_at(queue->rounds[queued->round].data + queued->offset);
        apply(data, queued->event, &record);
    }
    if (done) {
        queue->records.count -= done;
        memmove(records, records + done, queue->records.count * sizeof *records);
    }
}

void perf_data_end_round(PerfData *data) {
    PerfQueue *queue = &data->queue;
    if (queue->holds_all) {
        return;
    }
    apply_until(data, queue->newest_of_last_round);
    queue->newest_of_last_round = queue->newest;
    queue->round = !queue->round;
    queue->rounds[queue->round].len = 0;
}

void perf_data_empty_queue(PerfData *data) {
    apply_until(data, UINT64_MAX);
}
