#include "read/auction.h"

enum {
    FIRST_JSON_HEAD = 4 * KIB,
    JSON_HEAD_GROWTH = 8,
    LARGEST_JSON_HEAD = 16 * MIB,
};

Offer offer_of(const Format *format, const Probe *probe) {
    Bid bid = format->bid(probe);
    bid.start = bid.start ? bid.start : probe->head.ptr;
    bid.from = bid.from ? bid.from : bid.start;
    return (Offer){bid.strength == BID_NONE ? NULL : format, bid};
}

Offer best_offer(Syntax syntax, const Probe *probe, const Format *named) {
    Offer best = {0};
    for (size_t i = 0; i < format_count(); i++) {
        const Format *format = format_at(i);
        if (format->syntax != syntax || !format_takes_part(format, named)) {
            continue;
        }
        Offer offer = offer_of(format, probe);
        bool is_earlier = best.format && offer.bid.from < best.bid.from;
        if (offer.bid.strength > best.bid.strength ||
            (offer.bid.strength == best.bid.strength && is_earlier)) {
            best = offer;
        }
    }
    return best;
}

/* The keys that tell can come after a long member, so the head grows while the value goes on. */
Offer best_json_offer(Heap *scratch, Input *input, size_t skipped, const Format *named,
                      size_t *length) {
    for (size_t size = FIRST_JSON_HEAD;; size *= JSON_HEAD_GROWTH) {
        Probe probe = {.is_whole = !input_need(input, skipped + size + 1)};
        probe.head = text_head(text_from(input_window(input), skipped), size);
        Heap *heap = heap_child(scratch);
        probe.outline = json_outline(heap, probe.head);
        Offer offer = best_offer(SYNTAX_JSON, &probe, named);
        bool goes_on = json_outline_is_cut(probe.outline) && !probe.is_whole;
        *length = json_outline_length(probe.outline);
        heap_release(heap);
        if (offer.bid.strength == BID_STRONG || !goes_on || size >= LARGEST_JSON_HEAD) {
            return (Offer){offer.format, bid_at(offer.bid.strength, NULL)};
        }
    }
}
