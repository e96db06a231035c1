#include "cli/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "types/limits.h"

enum { READ_BYTES = 1 << 16 };

/* Reads on, when all that is held is part of one line. Gives where the new bytes begin. */
static size_t read_more(line_reader *reader)
{
    text_buffer *held = &reader->held;
    size_t kept = held->length - reader->start;

    if (kept > MAX_LINE_BYTES)
        kept = MAX_LINE_BYTES + 1;
    if (reader->start)
        memmove(held->bytes, held->bytes + reader->start, kept);
    reader->start = 0;
    held->length = kept + READ_BYTES;
    grow_to_fit(held);

    ssize_t count = 0;
    if (fflush(stdout) == 0)
        count = read(reader->descriptor, held->bytes + kept, READ_BYTES);
    reader->failure = count < 0 ? errno : 0;
    reader->ended = count <= 0;
    held->length = kept + (count > 0 ? (size_t)count : 0);
    return kept;
}

bool next_line(line_reader *reader, const char **line, size_t *length)
{
    const text_buffer *held = &reader->held;
    size_t end = reader->start;

    for (;;) {
        while (end < held->length && held->bytes[end] != '\n' && held->bytes[end] != '\r')
            end++;
        if (end < held->length || reader->ended)
            break;
        end = read_more(reader);
    }
    if (reader->start == held->length || reader->failure || ferror(stdout))
        return false;
    *line = held->bytes + reader->start;
    *length = end - reader->start;
    reader->start = end + (end < held->length);
    return true;
}
