/* Dealing an input's text out in blocks. Each thread reads a block straight into a buffer of its
 * own, so that the bytes stay in one processor's cache. */
#ifndef PROFVTAB_TEXT_BLOCKS_H
#define PROFVTAB_TEXT_BLOCKS_H

#include "text/input.h"

/* True for an input from input_open, unless a thread reads ahead for it. */
bool input_can_give_blocks(const Input *input);

/* Gives such an input, its heap and its streams to the thread of `task`. */
void input_set_task(Input *input, Task *task);

/* How much of `window` is to be the block; perhaps nothing. */
typedef size_t BlockSizer(const void *context, Text window);

/* Makes about `size` bytes of `whole`, which is at the start of a line, all that `part` has, with
 * lines counted from 0. `part` is from input_from_text, and `whole` is left with its task. Damage
 * that the streams meet is reported only when `whole` is read up to there. */
Text input_take_block(Input *part, Input *whole, size_t size, BlockSizer *sizer,
                      const void *context);

/* Makes the last block that was taken, and is not yet put back, come again. */
void input_put_back(Input *whole, Text block);

#endif
