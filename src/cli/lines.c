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

/* Gives `to` when the byte is not there. */
static size_t find_byte(const text_buffer *held, size_t from, size_t to, char byte)
{
    const char *found = from < to ? memchr(held->bytes + from, byte, to - from) : NULL;

    return found ? (size_t)(found - held->bytes) : to;
}

bool next_line(line_reader *reader, const char **line, size_t *length)
{
    const text_buffer *held = &reader->held;
    size_t end = reader->start;

    for (;;) {
        end = find_byte(held, end, find_byte(held, end, held->length, '\n'), '\r');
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
