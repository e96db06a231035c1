/* Classes of characters and words that, unlike those of <ctype.h>, do not follow the locale. */
#ifndef TINFER_TYPES_ASCII_H
#define TINFER_TYPES_ASCII_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_name_start(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static inline bool is_name_part(char c)
{
    return is_name_start(c) || is_digit(c);
}

static inline bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Whether the bytes spell `word`, in any letter case. */
static inline bool is_word(const char *bytes, size_t length, const char *word)
{
    for (size_t i = 0; i < length; i++)
        if (!word[i] || to_lower(bytes[i]) != to_lower(word[i]))
            return false;
    return !word[length];
}

static inline bool skip_prefix(const char **bytes, size_t *length, const char *prefix)
{
    size_t prefix_length = strlen(prefix);

    if (*length < prefix_length || !is_word(*bytes, prefix_length, prefix))
        return false;
    *bytes += prefix_length;
    *length -= prefix_length;
    return true;
}

#endif
