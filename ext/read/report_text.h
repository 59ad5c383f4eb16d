/* What the readers of printed tables share. */
#ifndef PROFVTAB_READ_REPORT_TEXT_H
#define PROFVTAB_READ_REPORT_TEXT_H

#include "text/input.h"

enum {
    THOUSANDTHS = 1000
};

/* Takes a word such as "1.25" or "1,250", with one to three decimals, as a whole number of
 * thousandths: seconds become exact milliseconds. */
bool report_take_thousandths(Text *text, double *thousandths);

/* For bids: takes the next line that is long enough to be a row or heading, in a time that does
 * not grow with the number of shorter ones. */
bool report_take_long_line(Text *text, Text *line);

/* For bids: the first start of a report in a line that holds `sign`, or `known` if that comes
 * first. `start_in` gets the line and the sign's place in it, and gives NULL where no report
 * starts. */
const char *report_first_start(Text text, const char *sign,
                               const char *(*start_in)(Text line, const char *sign),
                               const char *known);

/* True for a word that starts with a digit, or is how printf spells what is not finite. */
bool report_is_meant_as_number(Text word);

/* True for the "..." and the like that people put where they left rows out. */
bool report_is_ellipsis(Text text);

/* "$ ...", "PS C:\> ...", "ann@box:~$ ..." or "[ann@box ~]$ ...", with or without a command. */
bool report_is_prompt(Text line);

/* For the line just read, which is no row but follows one: true if it stands for a row. */
bool report_is_lost_row(const Input *input, Text line);

/* True if the file ends in the line just read, with a parenthesis or square bracket still open. */
bool report_ends_inside_brackets(const Input *input, Text line);

/* True if the file ends in the line just read, and that is the start of `expected`. */
bool report_ends_inside(const Input *input, Text line, const char *expected);

#endif
