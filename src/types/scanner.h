/* A place in a text that is being read, and scratch memory for what is read from it.
 * Functions that read give false after recording the reason in the scanner. */
#ifndef TINFER_TYPES_SCANNER_H
#define TINFER_TYPES_SCANNER_H

#include <tinfer/value.h>

#include "types/ascii.h"

typedef struct symbol_table symbol_table;
typedef struct scratch_block scratch_block;

typedef struct scanner {
    const char *start, *at, *end;
    tinfer_status status;
    tinfer_error *error;    /* may be null */
    symbol_table **symbols; /* where symbols are interned; null when there is no such place */
    tinfer_device device;   /* of a tensor that names none */
    tinfer_dtype default_dtype;
    int depth;
    char *unused, *limit;
    scratch_block *blocks;
    _Alignas(8) char first_block[4096];
} scanner;

typedef struct word {
    const char *bytes;
    size_t length;
} word;

/* A scanner must be closed even when opening it fails. Closing frees its scratch memory, and gives
 * its status. */
bool scanner_open(scanner *in, const char *text, size_t length, tinfer_error *error);
tinfer_status scanner_close(scanner *in);

/* Null when memory runs out. */
void *scanner_allocate(scanner *in, size_t bytes);

/* A copy of `bytes` bytes, with room for `capacity`. */
static inline void *scanner_keep(scanner *in, const void *source, size_t bytes, size_t capacity)
{
    void *kept = scanner_allocate(in, capacity);

    return kept ? memcpy(kept, source, bytes) : NULL;
}

/* These give false. The message begins with the column. */
bool scanner_fail(scanner *in, tinfer_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool scanner_expected(scanner *in, const char *what);

/* Brackets each level of nesting, to keep it within the limit. */
bool scanner_enter(scanner *in);

static inline void scanner_leave(scanner *in)
{
    in->depth--;
}

/* The character `ahead` places on, with no spaces skipped; 0 past the end. */
static inline char scanner_ahead(const scanner *in, size_t ahead)
{
    return (char)(ahead < (size_t)(in->end - in->at) ? in->at[ahead] : 0);
}

/* Skips spaces, and gives the next character. */
static inline char scanner_peek(scanner *in)
{
    for (; in->at < in->end; in->at++)
        if (*in->at > ' ' || !is_space(*in->at))
            return *in->at;
    return 0;
}

static inline bool scanner_accept(scanner *in, char c)
{
    if (scanner_peek(in) != c)
        return false;
    in->at++;
    return true;
}

bool scanner_accept_text(scanner *in, const char *token);
bool scanner_require(scanner *in, char c);

/* Skips the bracket that comes next and all up to its partner, with any strings between them. */
bool scanner_skip_brackets(scanner *in, char open, char close);

/* Nothing may be left but spaces and a comment. */
bool scanner_require_end(scanner *in);

/* Takes an identifier; where there is none, the word is empty. */
static inline word scan_name(scanner *in)
{
    if (!is_name_start(scanner_peek(in)))
        return (word){in->at, 0};

    const char *first = in->at, *at = first;
    while (at < in->end && is_name_part(*at))
        at++;
    in->at = at;
    return (word){first, (size_t)(at - first)};
}

static inline bool word_is(word name, const char *spelling)
{
    return is_word(name.bytes, name.length, spelling);
}

/* For "%.*s" in messages, which quote only the start of a long word. */
static inline int quoted_length(word name)
{
    return name.length < 60 ? (int)name.length : 60;
}

/* The short path for most numbers: a few digits that end an item. Anything else is left unread. */
static inline bool accept_plain_integer(scanner *in, int64_t *number)
{
    enum { SAFE_DIGITS = 18 };
    const char *at = in->at, *last = in->end - at > SAFE_DIGITS ? at + SAFE_DIGITS : in->end;
    int64_t sum = 0;

    for (; at < last && is_digit(*at); at++)
        sum = sum * 10 + (*at - '0');
    if (at == in->at || at == last || (*at != ',' && *at != ']' && *at != ')'))
        return false;
    in->at = at;
    *number = sum;
    return true;
}

/* Reads the decimal digits that come next. */
bool scan_integer(scanner *in, bool negative, int64_t *number);

#endif
