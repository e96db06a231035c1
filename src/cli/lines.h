/* Lines from a file or a pipe. Standard output is flushed before each read, so a program that
 * writes a call and waits gets its answer, while a long file costs few writes. */
#ifndef TINFER_CLI_LINES_H
#define TINFER_CLI_LINES_H

#include "cli/cli.h"

/* Start with the descriptor and zeros; free `held.bytes` afterwards. */
typedef struct line_reader {
    int descriptor;
    int failure; /* an errno */
    bool ended;
    text_buffer held;
    size_t start; /* of the next line */
} line_reader;

/* The line lasts until the next call. One that is over the library's limit is cut to just over it.
 * False at the end, and on a failure. */
bool next_line(line_reader *reader, const char **line, size_t *length);

#endif
