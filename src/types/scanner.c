#include "types/scanner.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "types/limits.h"
#include "types/status.h"
#include "types/value.h"

enum { BLOCK_BYTES = 1 << 16, EXCERPT_BYTES = 16 };

struct scratch_block {
    scratch_block *next;
    _Alignas(8) char bytes[];
};

bool scanner_open(scanner *in, const char *text, size_t length, tinfer_error *error)
{
    in->start = in->at = length ? text : "";
    in->end = in->start + length;
    in->status = TINFER_OK;
    in->error = error;
    in->symbols = NULL;
    in->device = (tinfer_device){0, 0};
    in->default_dtype = TINFER_F32;
    in->depth = 0;
    in->unused = in->first_block;
    in->limit = in->first_block + sizeof in->first_block;
    in->blocks = NULL;
    if (length > MAX_LINE_BYTES) {
        in->status = tinfer_error_set(error, TINFER_OVER_LIMIT,
                                      "the text is over the limit of %d bytes", MAX_LINE_BYTES);
        return false;
    }
    if (scanner_accept_text(in, "\xef\xbb\xbf"))
        in->start = in->at;
    return true;
}

tinfer_status scanner_close(scanner *in)
{
    while (in->blocks) {
        scratch_block *next = in->blocks->next;
        free(in->blocks);
        in->blocks = next;
    }
    return in->status;
}

void *scanner_allocate(scanner *in, size_t bytes)
{
    bytes = padded(bytes);
    if (bytes > (size_t)(in->limit - in->unused)) {
        size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        scratch_block *block = malloc(sizeof *block + capacity);
        if (!block) {
            in->status = out_of_memory(in->error);
            return NULL;
        }
        block->next = in->blocks;
        in->blocks = block;
        in->unused = block->bytes;
        in->limit = block->bytes + capacity;
    }
    in->unused += bytes;
    return in->unused - bytes;
}

bool scanner_fail(scanner *in, tinfer_status status, const char *format, ...)
{
    char reason[sizeof in->error->text];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    in->status =
        tinfer_error_set(in->error, status, "column %td: %s", in->at - in->start + 1, reason);
    return false;
}

static bool is_visible(char c)
{
    return c > ' ' && c <= '~';
}

bool scanner_expected(scanner *in, const char *what)
{
    int length = 0;

    scanner_peek(in);
    if (in->at == in->end)
        return scanner_fail(in, TINFER_INVALID, "expected %s, but the text ends", what);
    while (length < EXCERPT_BYTES && is_visible(scanner_ahead(in, (size_t)length)))
        length++;
    if (length == 0)
        return scanner_fail(in, TINFER_INVALID, "expected %s, got the byte 0x%02x", what,
                            (unsigned char)*in->at);
    return scanner_fail(in, TINFER_INVALID, "expected %s, got '%.*s'", what, length, in->at);
}

bool scanner_enter(scanner *in)
{
    return ++in->depth <= MAX_NESTING ||
           scanner_fail(in, TINFER_OVER_LIMIT, "nesting is over the limit of %d levels",
                        MAX_NESTING);
}

bool scanner_accept_text(scanner *in, const char *token)
{
    if (scanner_peek(in) != *token)
        return false;

    size_t length = strlen(token);
    if (length > (size_t)(in->end - in->at) || memcmp(in->at, token, length) != 0)
        return false;
    in->at += length;
    return true;
}

bool scanner_require(scanner *in, char c)
{
    return scanner_accept(in, c) || scanner_expected(in, (char[]){'\'', c, '\'', '\0'});
}

bool scanner_skip_brackets(scanner *in, char open, char close)
{
    size_t depth = 0;
    char quote = 0;

    for (; in->at < in->end; in->at++) {
        char c = *in->at;

        if (quote && c == '\\' && in->at + 1 < in->end)
            in->at++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if (c == '"' || c == '\'')
            quote = c;
        else if (c == open)
            depth++;
        else if (c == close && --depth == 0)
            break;
    }
    return scanner_require(in, close);
}

bool scanner_require_end(scanner *in)
{
    return scanner_peek(in) == '#' || in->at == in->end || scanner_expected(in, "nothing more");
}

bool scan_integer(scanner *in, bool negative, int64_t *number)
{
    if (!is_digit(scanner_peek(in)))
        return scanner_expected(in, "a number");

    const char *at = in->at;
    int64_t sum = 0;
    for (; at < in->end && is_digit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? '0' - *at : *at - '0', &sum))
            return scanner_fail(in, TINFER_OVER_LIMIT, "the integer does not fit in 64 bits");
    in->at = at;
    *number = sum;
    return true;
}
