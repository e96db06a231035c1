#include "notation/typed_call.h"

#include "types/value_reader.h"

static const word no_word = {"", 0};

/* Skips `y: "f32[2]" =`, `$1: f32[2] =`, `%y : [num_users=1] =` or `Dispatch Log:`, which all end
 * before the first parenthesis that is in no brackets. */
static void skip_head(scanner *in)
{
    size_t depth = 0;
    bool quoted = false;

    for (const char *at = in->at; at < in->end && (*at != '(' || depth || quoted); at++) {
        if (is_name_part(*at))
            continue;
        quoted ^= *at == '"';
        depth += *at == '[';
        depth -= *at == ']' && depth;
        if (depth || quoted)
            continue;
        if (*at == '#')
            return;
        if (*at == ':' && at + 1 < in->end && at[1] == ':')
            at++;
        else if (*at == '=' || (*at == ':' && at + 1 < in->end && is_space(at[1])))
            in->at = at + 1;
    }
}

/* Takes a `name=`, or gives an empty word. */
static word accept_keyword(scanner *in)
{
    word name = scan_name(in);

    if (name.length && scanner_accept(in, '='))
        return name;
    in->at = name.bytes;
    return no_word;
}

/* `None` is never a string, but logs print gelu's 'none' as `none`. */
static word bare_word(const char *start, const char *end)
{
    const char *at = start;

    if (start == end || !is_name_start(*start))
        return no_word;
    while (at < end && is_name_part(*at))
        at++;

    word bare = {start, (size_t)(at - start)};
    while (at < end && is_space(*at))
        at++;
    return at < end || (bare.length == 4 && !memcmp(start, "None", 4)) ? no_word : bare;
}

static bool holds_string(tinfer_value value)
{
    for (uint32_t i = 0; value.tag == TINFER_LIST && i < value.length; i++)
        if (value.as.items[i].tag == TINFER_STRING)
            return true;
    return value.tag == TINFER_STRING;
}

static bool read_argument(scanner *in, typed_arguments *typed, word name)
{
    size_t index = typed->count;

    if (index == MAX_PARAMETERS)
        return scanner_fail(in, TINFER_OVER_LIMIT, "the call is over the limit of %d arguments",
                            MAX_PARAMETERS);
    scanner_peek(in);

    const char *start = in->at;
    tinfer_value *value = &typed->values[index];
    if (!read_value(in, value))
        return false;
    if (!name.length && typed->positional++ < index) {
        in->at = start;
        return scanner_fail(in, TINFER_INVALID, "an argument by position follows one by name");
    }
    typed->names[index] = name;
    typed->bare_words[index] = value->tag == TINFER_TENSOR ? no_word : bare_word(start, in->at);
    typed->has_words |= typed->bare_words[index].length || holds_string(*value);
    typed->count++;
    return true;
}

/* The tuple or list of `*args`. */
static bool read_positional(scanner *in, typed_arguments *typed)
{
    char close = scanner_accept(in, '[') ? ']' : ')';

    if (close == ')' && !scanner_require(in, '('))
        return false;
    while (!scanner_accept(in, close))
        if (!read_argument(in, typed, no_word) || !read_separator(in, close))
            return false;
    return true;
}

static bool read_key(scanner *in, word *key)
{
    char quote = scanner_peek(in);
    bool is_quoted = (quote == '"' || quote == '\'') && scanner_accept(in, quote);

    *key = scan_name(in);
    if (!key->length)
        return scanner_expected(in, "an argument's name");
    return (!is_quoted || scanner_require(in, quote)) && scanner_require(in, ':');
}

/* The dict of `**kwargs`, which a dispatch mode may get as None. */
static bool read_keywords(scanner *in, typed_arguments *typed)
{
    word key;

    if (scanner_accept_text(in, "None"))
        return true;
    if (!scanner_require(in, '{'))
        return false;
    while (!scanner_accept(in, '}'))
        if (!read_key(in, &key) || !read_argument(in, typed, key) || !read_separator(in, '}'))
            return false;
    return true;
}

/* A node of an FX graph spells the two stars `args =` and `kwargs =`. */
static bool read_item(scanner *in, typed_arguments *typed, bool is_node)
{
    if (scanner_accept(in, '*'))
        return scanner_accept(in, '*') ? read_keywords(in, typed) : read_positional(in, typed);

    word name = accept_keyword(in);
    if (is_node && word_is(name, "args"))
        return read_positional(in, typed);
    if (is_node && word_is(name, "kwargs"))
        return read_keywords(in, typed);
    return read_argument(in, typed, name);
}

static bool read_arguments(scanner *in, typed_arguments *typed, bool is_node)
{
    typed->count = typed->positional = 0;
    typed->has_words = false;
    if (!scanner_require(in, '('))
        return false;
    while (!scanner_accept(in, ')'))
        if (!read_item(in, typed, is_node) || !read_separator(in, ')'))
            return false;
    return true;
}

/* FX frees names after a call, as in `;  x = y = None`. */
static void skip_release(scanner *in)
{
    if (!scanner_accept(in, ';'))
        return;
    while (accept_keyword(in).length)
        continue;
    scanner_accept_text(in, "None");
}

/* print(op, args, kwargs) leaves the keywords here, and DebugMode the result after its arrow. */
static bool read_tail(scanner *in, typed_arguments *typed)
{
    static const char arrow[] = "  ->  ";

    if (in->at == in->end ||
        ((size_t)(in->end - in->at) >= strlen(arrow) && !memcmp(in->at, arrow, strlen(arrow))))
        return true;
    if ((scanner_peek(in) == '{' || scanner_peek(in) == 'N') && !read_keywords(in, typed))
        return false;
    skip_release(in);
    return scanner_require_end(in);
}

bool read_typed_call(scanner *in, const tinfer_context *context, named_op *named,
                     typed_arguments *typed)
{
    skip_head(in);

    bool is_node = scanner_accept_text(in, "call_function[target=");
    return read_op_name(in, context, named) && (!is_node || scanner_require(in, ']')) &&
           read_arguments(in, typed, is_node) && read_tail(in, typed);
}
