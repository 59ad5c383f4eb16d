/* Asking the formats of one syntax for their bids. The highest wins, and of equals the earliest. */
#ifndef PROFVTAB_READ_AUCTION_H
#define PROFVTAB_READ_AUCTION_H

#include "read/registry.h"

typedef struct {
    const Format *format; /* NULL if there is no bid */
    Bid bid;              /* with `start` and `from` set */
} Offer;

Offer offer_of(const Format *format, const Probe *probe);

/* `named` is the format that the user asked for, or NULL. */
Offer best_offer(Syntax syntax, const Probe *probe, const Format *named);

/* For the JSON value that starts `skipped` bytes into the window, which may grow and so move. Only
 * the format and strength are set. `length` gets how many bytes were seen to be JSON. */
Offer best_json_offer(Heap *scratch, Input *input, size_t skipped, const Format *named,
                      size_t *length);

#endif
