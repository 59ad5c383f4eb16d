/* A table from `xctrace export`. Each element has a value, which it hands to its parent when it
 * closes. One with id="N" is remembered, and one with ref="N" repeats it. */
#include <inttypes.h>

#include "base/number.h"
#include "formats/macos/macos.h"
#include "model/units.h"
#include "read/numbering.h"
#include "syntax/xml.h"

#define ROOT "<trace-query-result>"
#define EXPORT_ADVICE "export with --xpath '//run[@number=\"1\"]//table[@schema=\"time-profile\"]'"

typedef enum {
    XC_FRAME,
    XC_BINARY,
    XC_SOURCE,
    XC_PATH,
    XC_ROW,
    XC_TIME,
    XC_THREAD,
    XC_PROCESS,
    XC_WEIGHT,
    XC_CYCLES,
    XC_BACKTRACE,
    XC_TAGGED_BACKTRACE,
    XC_ADDRESSES,
    XC_SENTINEL,
    XC_TID,
    XC_PID,
    XC_SCHEMA,
    XC_NODE,
    XC_OTHER,
} XcTag;

static const char *const TAG_NAMES[XC_OTHER] = {
    "frame",          "binary",   "source", "path",         "row",       "sample-time",
    "thread",         "process",  "weight", "cycle-weight", "backtrace", "tagged-backtrace",
    "text-addresses", "sentinel", "tid",    "pid",          "schema",    "node",
};

typedef struct {
    XcTag tag;
    uint32_t id;    /* a string, frame, stack or context, or the first of some `addresses` */
    int64_t number; /* its content, a source's line, or how many addresses */
} XcValue;

/* An open element, with what its children have given it. */
typedef struct {
    XcValue value;
    int64_t key; /* its id, or UNKNOWN */
    bool is_reference;
    bool has_sentinel;
    size_t first_frame; /* in `frames` */
    Function function;
    Frame frame;
    Context context;
    int64_t time;
    int64_t weight;
} XcElement;

typedef struct {
    Reading *reading;
    Input *input;
    Heap *scratch;
    Profile *profile; /* NULL before the schema */
    Metric *metric;
    XcTag weight_tag;
    size_t tables;
    ARRAY(XcElement) path;
    ARRAY(XcValue) values;
    Numbering value_of_key;
    IdArray frames;    /* of the open backtrace, leaf first */
    IdArray addresses; /* the frames of every text-addresses */
    Buffer name;
} XctraceReader;

/* Programs that read these files quote them, so only a file that starts as one is sure. */
static Bid bid(const Probe *probe) {
    const char *root = text_find(probe->head, ROOT);
    if (!root) {
        return NO_BID;
    }
    Text before = text_between(probe->head.ptr, root);
    Text line = text_last_line(before);
    if (line.len && !text_starts_with(line, "<?xml")) {
        return NO_BID;
    }
    before = text_trim(before);
    bool is_first = !before.len || text_starts_with(before, "<?xml");
    return bid_at(is_first ? BID_STRONG : BID_WEAK, line.ptr);
}

static int64_t number_in(const XctraceReader *reader, Text text) {
    int64_t number = 0;
    if (!parse_unsigned(text_trim(text), &number)) {
        input_fail(reader->input, "\"%.*s\" should be a whole number; export the table again",
                   QUOTED(text));
    }
    return number;
}

static void begin_table(XctraceReader *reader, Text schema) {
    bool is_time = text_is(schema, "time-profile");
    if (!is_time && !text_is(schema, "cpu-profile")) {
        task_fail_at(reader->input->task, FAULT_NOT_PROFILE, reader->input->line,
                     "this is xctrace's table \"%.*s\", not time-profile or cpu-profile; %s",
                     QUOTED(schema), EXPORT_ADVICE);
    }
    Profile *profile = reading_add_profile(reader->reading, true);
    profile->clock.ticks_per_ms = NANOSECONDS_PER_MS;
    reader->profile = profile;
    reader->weight_tag = is_time ? XC_WEIGHT : XC_CYCLES;
    reader->metric = profile_add_metric(profile, text_of(is_time ? "time" : "cycles"),
                                        text_of(is_time ? "ns" : "count"));
    reader->metric->counting = COUNT_ONE_EACH;
}

static void remember_value(XctraceReader *reader, uint64_t key, XcValue value) {
    if (numbering_get(&reader->value_of_key, key) != NO_ID) {
        input_fail(reader->input, "two elements have the id %" PRIu64 "; export the table again",
                   key);
    }
    numbering_put(reader->scratch, &reader->value_of_key, key, (uint32_t)reader->values.count);
    array_append(reader->scratch, &reader->values, value);
}

static XcValue look_up(const XctraceReader *reader, XcTag tag, Text reference) {
    uint32_t index = numbering_get(&reader->value_of_key, (uint64_t)number_in(reader, reference));
    if (index == NO_ID || reader->values.items[index].tag != tag) {
        input_fail(reader->input, "no earlier <%s> has the id %.*s; export the whole table again",
                   TAG_NAMES[tag], QUOTED(reference));
    }
    return reader->values.items[index];
}

static void read_attributes(XctraceReader *reader, XcElement *element, const char **attributes) {
    Profile *profile = reader->profile;
    Text text;
    switch (element->value.tag) {
    case XC_FRAME:
        text = xml_attribute(attributes, "name");
        text = text.len ? text : xml_attribute(attributes, "addr");
        if (!text.len) {
            input_fail(reader->input, "a frame has no name or address; export the table again");
        }
        element->function = function_named(profile_string(profile, text));
        element->frame.is_inlined = text_is(xml_attribute(attributes, "inlined"), "true");
        break;
    case XC_BINARY:
        element->value.id = profile_optional_string(profile, xml_attribute(attributes, "name"));
        break;
    case XC_SOURCE:
        text = xml_attribute(attributes, "line");
        element->value.number = text.len ? number_in(reader, text) : 0;
        break;
    case XC_THREAD:
        (void)macos_parse_thread(profile, xml_attribute(attributes, "fmt"), &element->context);
        break;
    default:
        break;
    }
}

static void open_element(void *owner, size_t place, const char **attributes) {
    XctraceReader *reader = owner;
    XcTag tag = (XcTag)place;
    reader->tables += tag == XC_NODE;
    if ((tag == XC_ROW && reader->tables > 1) || (tag == XC_SCHEMA && reader->profile)) {
        input_fail(reader->input, "this export has more than one table or run; %s", EXPORT_ADVICE);
    }
    if (tag == XC_SCHEMA) {
        begin_table(reader, xml_attribute(attributes, "name"));
    }
    if (tag == XC_ROW && !reader->profile) {
        input_fail(reader->input, "a row has no <schema> above it; %s", EXPORT_ADVICE);
    }
    XcElement element = {
        .value = {.tag = reader->profile ? tag : XC_OTHER},
        .key = UNKNOWN,
        .first_frame = reader->frames.count,
        .frame = {.line = NO_LINE},
        .context = UNKNOWN_CONTEXT,
        .time = UNKNOWN,
        .weight = UNKNOWN,
    };
    if (element.value.tag != XC_OTHER) {
        Text reference = xml_attribute(attributes, "ref");
        element.is_reference = reference.ptr != NULL;
        if (element.is_reference) {
            element.value = look_up(reader, tag, reference);
        } else {
            Text key = xml_attribute(attributes, "id");
            element.key = key.ptr ? number_in(reader, key) : UNKNOWN;
            read_attributes(reader, &element, attributes);
        }
    }
    array_append(reader->scratch, &reader->path, element);
}

/* In decimal, where a kernel's address passes INT64_MAX. */
static uint64_t address_in(const XctraceReader *reader, Text word) {
    uint64_t address = 0;
    if (!parse_uint64(word, &address)) {
        input_fail(reader->input, "\"%.*s\" is no address; export the table again", QUOTED(word));
    }
    return address;
}

static void read_addresses(XctraceReader *reader, XcValue *value, Text content) {
    Profile *profile = reader->profile;
    value->id = (uint32_t)reader->addresses.count;
    for (Text word; (word = text_take_word(&content)).len; value->number++) {
        task_step(reader->input->task);
        reader->name.len = 0;
        buffer_printf(&reader->name, "0x%" PRIx64, address_in(reader, word));
        Function function = function_named(profile_string(profile, buffer_text(&reader->name)));
        FrameId frame = profile_plain_frame(profile, profile_intern_function(profile, function));
        array_append(reader->scratch, &reader->addresses, frame);
    }
}

static void end_backtrace(XctraceReader *reader, XcElement *backtrace) {
    size_t count = reader->frames.count - backtrace->first_frame;
    if (count) {
        FrameId *frames = reader->frames.items + backtrace->first_frame;
        reverse_frames(frames, count);
        backtrace->value.id = profile_intern_stack(reader->profile, EMPTY_STACK, frames, count);
        reader->frames.count = backtrace->first_frame;
    }
}

static void add_sample(const XctraceReader *reader, const XcElement *row) {
    Profile *profile = reader->profile;
    if (row->weight == UNKNOWN) {
        /* A sentinel is a cell that xctrace itself has no value for. */
        profile_note(profile, !row->has_sentinel, reader->input->line,
                     "this row has no weight; it is left out");
        return;
    }
    SampleId sample = profile_add_sample(profile, row->value.id);
    sample_set_context(profile, sample, profile_intern_context(profile, row->context));
    if (row->time != UNKNOWN) {
        sample_set_time(profile, sample, (double)row->time);
    }
    metric_add_value(profile, reader->metric, sample, (double)row->weight);
}

static void work_out_value(XctraceReader *reader, XcElement *element, Text content) {
    Profile *profile = reader->profile;
    XcValue *value = &element->value;
    switch (value->tag) {
    case XC_TIME:
    case XC_WEIGHT:
    case XC_CYCLES:
    case XC_TID:
    case XC_PID:
        value->number = number_in(reader, content);
        break;
    case XC_PATH:
        value->id = profile_optional_string(profile, content);
        break;
    case XC_FRAME:
        element->frame.function = profile_intern_function(profile, element->function);
        value->id = profile_intern_frame(profile, element->frame);
        break;
    case XC_ADDRESSES:
        read_addresses(reader, value, content);
        break;
    case XC_BACKTRACE:
    case XC_TAGGED_BACKTRACE:
        end_backtrace(reader, element);
        break;
    case XC_PROCESS:
        value->number = element->context.pid;
        break;
    case XC_THREAD:
        value->id = profile_intern_context(profile, element->context);
        break;
    case XC_ROW:
        add_sample(reader, element);
        break;
    default:
        break;
    }
}

static void give_to_backtrace(XctraceReader *reader, XcElement *backtrace, XcValue value) {
    if (value.tag == XC_BACKTRACE) {
        backtrace->value.id = value.id;
    } else if (value.tag == XC_FRAME) {
        array_append(reader->scratch, &reader->frames, value.id);
    } else if (value.tag == XC_ADDRESSES) {
        for (int64_t i = 0; i < value.number; i++) {
            task_step(reader->input->task);
            array_append(reader->scratch, &reader->frames, reader->addresses.items[value.id + i]);
        }
    }
}

static void give_to_frame(XcElement *frame, XcValue value) {
    if (value.tag == XC_BINARY) {
        frame->function.module = value.id;
    } else if (value.tag == XC_SOURCE && value.number) {
        frame->frame.file = value.id;
        frame->frame.line = to_line(value.number);
    }
}

static void give_to_row(const XctraceReader *reader, XcElement *row, XcValue value) {
    if (value.tag == XC_BACKTRACE || value.tag == XC_TAGGED_BACKTRACE) {
        row->value.id = value.id;
    } else if (value.tag == XC_THREAD && value.id != NO_CONTEXT) {
        row->context = reader->profile->contexts.items[value.id - 1];
    } else if (value.tag == XC_TIME) {
        row->time = value.number;
    } else if (value.tag == reader->weight_tag) {
        row->weight = value.number;
    } else if (value.tag == XC_SENTINEL) {
        row->has_sentinel = true;
    }
}

static void give_to_parent(XctraceReader *reader, XcElement *parent, XcValue value) {
    XcTag tag = parent->value.tag;
    if (value.tag == XC_PID || value.tag == XC_PROCESS) {
        parent->context.pid = value.number;
    } else if (value.tag == XC_TID) {
        parent->context.tid = value.number;
    } else if (tag == XC_BACKTRACE || tag == XC_TAGGED_BACKTRACE) {
        give_to_backtrace(reader, parent, value);
    } else if (tag == XC_FRAME) {
        give_to_frame(parent, value);
    } else if (tag == XC_SOURCE && value.tag == XC_PATH) {
        parent->value.id = value.id;
    } else if (tag == XC_ROW) {
        give_to_row(reader, parent, value);
    }
}

static void close_element(void *owner, Text content) {
    XctraceReader *reader = owner;
    XcElement *element = &reader->path.items[--reader->path.count];
    if (!element->is_reference) {
        work_out_value(reader, element, content);
    }
    if (element->key != UNKNOWN) {
        remember_value(reader, (uint64_t)element->key, element->value);
    }
    if (reader->path.count && !array_last(&reader->path).is_reference) {
        give_to_parent(reader, &array_last(&reader->path), element->value);
    }
}

static void read_xctrace(Reading *reading) {
    XctraceReader reader = {
        .reading = reading,
        .input = reading->input,
        .scratch = reading->scratch,
        .name = {.heap = reading->scratch},
    };
    XmlHandlers handlers = {.open = open_element,
                            .close = close_element,
                            .owner = &reader,
                            .tags = TAG_NAMES,
                            .tag_count = XC_OTHER};
    bool is_whole = xml_read(reading->scratch, reading->input, handlers);
    if (!reader.profile) {
        input_fail(reading->input, "this export %s; %s",
                   is_whole ? "has no table" : "is cut off before its table", EXPORT_ADVICE);
    }
    if (!is_whole) {
        profile_lose(reader.profile, reading->input->line,
                     "the XML is cut off; later samples are missing");
    }
}

const Format xctrace_format = {
    .name = "xctrace",
    .description = "Instruments' Time Profiler and CPU Profiler, exported as XML",
    .produced_by = "xctrace export --input app.trace --xpath '//table[@schema=\"time-profile\"]'",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = bid,
    .read = read_xctrace,
};
