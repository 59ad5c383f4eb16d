/* Users' text in XML. */
#ifndef PROFVTAB_WRITERS_XML_TEXT_H
#define PROFVTAB_WRITERS_XML_TEXT_H

#include "base/buffer.h"

/* Adds any bytes as one line of text, for an element or an attribute. A control character becomes
 * its stand-in (see base/visible.h); what else XML forbids becomes U+FFFD. */
void xml_add_text(Buffer *xml, Text text);

/* The same in at most `columns` cells of a fixed-width font, with an ellipsis if it is cut. */
void xml_add_fitted(Buffer *xml, Text text, size_t columns);

/* Whether xml_add_fitted would add all of `text`. */
bool xml_text_fits(Text text, size_t columns);

#endif
