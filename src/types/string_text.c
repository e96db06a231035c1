#include "types/string_text.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    PAST_SURROGATES = 0xe000,
    REPLACEMENT = 0xfffd,
    FIRST_PAIRED = 0x10000,
    LAST_CODE = 0x10ffff
};

static const char hex_digits[] = "0123456789abcdef";
static const char escape_letters[] = "\"\\bfnrt'/", escaped_bytes[] = "\"\\\b\f\n\r\t'/";

static int position_in(const char *set, char c)
{
    const char *found = c ? strchr(set, c) : NULL;

    return found ? (int)(found - set) : -1;
}

static bool read_code_unit(scanner *in, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, in->at++) {
        int digit = position_in(hex_digits, to_lower(scanner_ahead(in, 0)));
        if (digit < 0)
            return scanner_fail(in, TINFER_INVALID, "\\u needs four hexadecimal digits");
        *unit = *unit * 16 + (uint32_t)digit;
    }
    return true;
}

static bool read_code_point(scanner *in, uint32_t *code)
{
    uint32_t low = 0;

    if (!read_code_unit(in, code))
        return false;
    if (*code < HIGH_SURROGATES || *code >= PAST_SURROGATES)
        return true;
    if (scanner_ahead(in, 0) == '\\' && scanner_ahead(in, 1) == 'u') {
        in->at += 2;
        if (!read_code_unit(in, &low))
            return false;
    }
    if (*code >= LOW_SURROGATES || low < LOW_SURROGATES || low >= PAST_SURROGATES)
        return scanner_fail(in, TINFER_INVALID, "half of a surrogate pair stands alone");
    *code = FIRST_PAIRED + ((*code - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
    return true;
}

static int continuation_bytes(uint32_t code)
{
    return (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED);
}

static char *encode_utf8(uint32_t code, char *out)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int rest = continuation_bytes(code);

    *out++ = (char)(leads[rest] | code >> (6 * rest));
    while (rest--)
        *out++ = (char)(0x80 | ((code >> (6 * rest)) & 0x3f));
    return out;
}

static bool read_escape(scanner *in, char **out)
{
    char letter = *in->at++;
    int simple = position_in(escape_letters, letter);
    uint32_t code = 0;

    if (simple >= 0) {
        *(*out)++ = escaped_bytes[simple];
        return true;
    }
    if (letter != 'u') {
        in->at -= 2;
        return scanner_expected(in, "one of JSON's escapes");
    }
    if (!read_code_point(in, &code))
        return false;
    *out = encode_utf8(code, *out);
    return true;
}

bool read_string(scanner *in, tinfer_value *string)
{
    char quote = scanner_peek(in);
    size_t length = 1, room = (size_t)(in->end - in->at);

    while (length < room && in->at[length] != quote)
        length += in->at[length] == '\\' ? 2 : 1;
    if (length >= room)
        return scanner_fail(in, TINFER_INVALID, "the string has no closing quote");

    const char *close = in->at + length;
    char *bytes = scanner_allocate(in, length), *out = bytes;
    if (!bytes)
        return false;
    for (in->at++; in->at < close;) {
        char c = *in->at++;
        if (c != '\\')
            *out++ = c;
        else if (!read_escape(in, &out))
            return false;
    }
    in->at++;
    *string = tinfer_string(bytes, (size_t)(out - bytes));
    return true;
}

/* Takes one character from `*at`, or one byte that begins none. */
static uint32_t decode_utf8(const char **at, const char *end)
{
    uint8_t lead = (uint8_t) * (*at)++;
    int rest = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fU >> rest);

    if (lead < 0x80)
        return lead;
    if (rest == 0 || end - *at < rest)
        return REPLACEMENT;
    for (int i = 0; i < rest; i++) {
        if (((*at)[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | ((*at)[i] & 0x3f);
    }
    if (continuation_bytes(code) != rest || code > LAST_CODE ||
        (code >= HIGH_SURROGATES && code < PAST_SURROGATES))
        return REPLACEMENT;
    *at += rest;
    return code;
}

static void write_code_unit(text *out, uint32_t unit)
{
    text_string(out, "\\u");
    for (int shift = 12; shift >= 0; shift -= 4)
        text_bytes(out, &hex_digits[(unit >> shift) & 15], 1);
}

static void write_character(text *out, uint32_t code)
{
    char ascii = (char)(code < 0x80 ? code : 0);
    int simple = ascii == '\'' || ascii == '/' ? -1 : position_in(escaped_bytes, ascii);

    if (simple >= 0) {
        text_bytes(out, (char[]){'\\', escape_letters[simple]}, 2);
    } else if (ascii >= ' ' && ascii <= '~') {
        text_bytes(out, &ascii, 1);
    } else if (code < FIRST_PAIRED) {
        write_code_unit(out, code);
    } else {
        write_code_unit(out, HIGH_SURROGATES + ((code - FIRST_PAIRED) >> 10));
        write_code_unit(out, LOW_SURROGATES + (code & 0x3ff));
    }
}

void write_string(text *out, const char *bytes, size_t length)
{
    text_string(out, "\"");
    for (const char *at = bytes; length && at < bytes + length;)
        write_character(out, decode_utf8(&at, bytes + length));
    text_string(out, "\"");
}
