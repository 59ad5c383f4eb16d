/* Turns the labels of samples into JSON objects, and finds the thread among them. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/pprof/file.h"

typedef struct {
    StringId key;
    StringId text; /* NO_STRING for a number */
    int64_t number;
} Label;

typedef struct {
    const PprofFile *file;
    Profile *profile;
    ARRAY(Label) labels;
    Buffer json;
    IdMap units; /* from a key to the first unit that it was given */
} Labeller;

static Label read_label(Labeller *labeller, ProtoMessage message) {
    const PprofFile *file = labeller->file;
    int64_t offset = message.place.offset;
    Label label = {0};
    StringId unit = NO_STRING;
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_LABEL_KEY) {
            label.key = pprof_string(file, proto_unsigned(&field), offset);
        } else if (field.number == PPROF_LABEL_STR && proto_unsigned(&field)) {
            StringId text = pprof_string(file, field.value, offset);
            label.text = text ? text : profile_string(file->profile, text_of(""));
        } else if (field.number == PPROF_LABEL_NUM) {
            label.number = proto_signed(&field);
        } else if (field.number == PPROF_LABEL_NUM_UNIT) {
            unit = pprof_string(file, proto_unsigned(&field), offset);
        }
    }
    if (label.key == NO_STRING) {
        label.key = profile_string(file->profile, text_of(""));
    }
    if (unit && id_map_get(&labeller->units, label.key) == NO_ID) {
        *id_map_at(file->heap, &labeller->units, label.key) = unit;
    }
    return label;
}

static bool key_is_before(const void *a, const void *b, const void *profile) {
    StringId first = ((const Label *)a)->key;
    StringId second = ((const Label *)b)->key;
    return first != second &&
           text_compare(profile_text(profile, first), profile_text(profile, second)) < 0;
}

static void put_value(Labeller *labeller, const Label *label) {
    if (label->text) {
        json_put_string(&labeller->json, profile_text(labeller->profile, label->text));
    } else {
        buffer_add_integer(&labeller->json, label->number);
    }
}

/* The labels must be sorted by key. */
static StringId labels_as_json(Labeller *labeller) {
    Buffer *json = &labeller->json;
    const Label *labels = labeller->labels.items;
    size_t count = labeller->labels.count;
    json->len = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_first = i == 0 || labels[i - 1].key != labels[i].key;
        bool is_last = i + 1 == count || labels[i + 1].key != labels[i].key;
        if (is_first) {
            json_put_key(json, profile_text(labeller->profile, labels[i].key));
        }
        if (!is_first || !is_last) {
            buffer_add_char(json, is_first ? '[' : ',');
        }
        put_value(labeller, &labels[i]);
        if (!is_first && is_last) {
            buffer_add_char(json, ']');
        }
    }
    return profile_string(labeller->profile, json_end_object(json));
}

static int64_t id_in(const Profile *profile, const Label *label) {
    int64_t id = label->number;
    return !label->text || parse_unsigned(profile_text(profile, label->text), &id) ? id : UNKNOWN;
}

/* The format has no fields for these, so writers use labels. */
static void note_thread(const Profile *profile, const Label *label, Context *context) {
    Text key = profile_text(profile, label->key);
    if (text_is(key, "pid")) {
        context->pid = id_in(profile, label);
    } else if (text_is(key, "tid") || text_is(key, "thread_id") || text_is(key, "thread id")) {
        context->tid = id_in(profile, label);
    } else if (label->text && (text_is(key, "thread") || text_is(key, "thread_name") ||
                               text_is(key, "thread name"))) {
        context->thread = label->text;
    }
}

static ContextId context_of(Labeller *labeller, ProtoMessage sample) {
    Heap *heap = labeller->file->heap;
    Context context = {.pid = UNKNOWN, .tid = UNKNOWN};
    labeller->labels.count = 0;
    for (ProtoField field; proto_next_field(&sample, &field);) {
        Label label = read_label(labeller, proto_message(&field));
        note_thread(labeller->profile, &label, &context);
        array_append(heap, &labeller->labels, label);
    }
    array_sort(heap, &labeller->labels, key_is_before, labeller->profile);
    context.labels = labels_as_json(labeller);
    return profile_intern_context(labeller->profile, context);
}

static void describe_units(Profile *profile, const IdMap *units) {
    if (units->entries.count == 0) {
        return;
    }
    json_put_key(&profile->meta, text_of("label_units"));
    buffer_add_char(&profile->meta, '{');
    for (size_t i = 0; i < units->entries.count; i++) {
        IdMapEntry entry = units->entries.items[i];
        json_put_key(&profile->meta, profile_text(profile, (StringId)entry.key));
        json_put_string(&profile->meta, profile_text(profile, entry.id));
    }
    buffer_add_char(&profile->meta, '}');
}

void pprof_add_labels(const PprofFile *file) {
    Labeller labeller = {.file = file, .profile = file->profile, .json = {.heap = file->heap}};
    const PprofRuns *runs = &file->labels;
    ContextId *contexts = HEAP_ARRAY(file->heap, ContextId, runs->offsets.count + 1);
    for (StringId run = 1; run <= runs->offsets.count; run++) {
        contexts[run] = context_of(&labeller, pprof_run(file, runs, run));
    }
    for (SampleId sample = 0; sample < runs->of_samples.count; sample++) {
        sample_set_context(file->profile, sample, contexts[runs->of_samples.items[sample]]);
    }
    describe_units(file->profile, &labeller.units);
}
