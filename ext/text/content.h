/* Setting an input up, step by step, as detection learns what the content is. Readers need only
 * input.h. */
#ifndef PROFVTAB_TEXT_CONTENT_H
#define PROFVTAB_TEXT_CONTENT_H

#include "stream/digest.h"
#include "text/input.h"

/* An input over the unpacked bytes of `origin`. The streams above that go into its heap. */
Input *input_open(Heap *heap, Stream *origin);

/* Turns the content into UTF-8 without a byte-order mark. False, and nothing is changed, if it is
 * not text. Nothing may have been read yet. */
bool input_decode_text(Input *input);

/* If one comes next in the decoded text. */
void input_pass_byte_order_mark(Input *input);

/* True if the text so far has NULs, which no profiler prints. */
bool input_has_nuls(const Input *input);

/* Mends the text from here on, unless it is so already. What the window holds decides how: see
 * mend.h. */
void input_mend_text(Input *input);

/* An input over a stream that takes its text from `whole`, starting in the line that that is in. */
Input *input_of_part(Heap *heap, const Input *whole, Stream *part, bool decodes_entities);

/* Moves on to `place` in the window, counting lines. */
void input_pass_text(Input *input, const char *place);

/* If much is left, has a second thread read, unpack and mend it. The origin's heap must be a root
 * of its own, which outlives the input's. */
void input_read_ahead(Input *input);

/* Reads whatever is left, so that damage there shows too, and gives the content's digest. */
Digest input_finish(Input *input);

#endif
