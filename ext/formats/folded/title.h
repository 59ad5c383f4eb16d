/* Lines that have the shape of a stack of one frame, but may be a title or a note: "Profile 2024".
 */
#ifndef PROFVTAB_FORMATS_FOLDED_TITLE_H
#define PROFVTAB_FORMATS_FOLDED_TITLE_H

#include "formats/folded/line.h"

typedef enum {
    TITLE_NO,
    TITLE_IF_APART, /* only its place could make it one */
    TITLE_PERHAPS,
    TITLE_LIKELY,
} TitleOdds;

/* Going by its words alone. The line ends in a count. */
TitleOdds folded_title_odds(const FoldedLine *line);

#endif
