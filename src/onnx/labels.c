#include "onnx/labels.h"

#include "onnx/sizes.h"
#include "types/ascii.h"

/* Of a name, a number or a quoted name; any other character stands alone. */
static size_t word_length(const char *text)
{
    size_t length = 0;

    if (*text == '"' && strchr(text + 1, '"'))
        return (size_t)(strchr(text + 1, '"') + 1 - text);
    while (is_name_part(text[length]))
        length++;
    return length ? length : 1;
}

/* Empty unless the word names a size, and not a function or a dtype. */
static byte_string name_in(const char *word, size_t length)
{
    char next = word[length + strspn(word + length, " \t")];
    bool is_quoted = *word == '"' && length > 2;

    if (length > MAX_NAME_BYTES || next == '(' || next == '[' ||
        !(is_quoted || is_name_start(*word)))
        return (byte_string){0};
    return (byte_string){length - 2 * (size_t)is_quoted, (uint8_t *)word + is_quoted};
}

/* The number that the name is bound to, or else its symbol. */
static tinfer_status named_size(walk *state, byte_string name, tinfer_dim *size)
{
    char text[MAX_NAME_BYTES + 1];

    for (size_t i = 0; i < state->options.binding_count; i++) {
        if (spells(name, state->options.bindings[i].name)) {
            state->bindings_used[i] = true;
            *size = state->options.bindings[i].value;
            return TINFER_OK;
        }
    }
    memcpy(text, name.data, name.len);
    text[name.len] = '\0';
    return tinfer_dim_symbol(state->context, text, 0, INT64_MAX, size, state->error);
}

tinfer_status refuse_unknown_name(walk *state, byte_string name)
{
    return fail_walk(state, TINFER_INVALID, "no input of the model has a size named {n}", name);
}

tinfer_status bind_names(walk *state, const char *text, bool must_be_given, line *bound)
{
    bound->length = 0;
    *bound->text = '\0';
    for (size_t length; *text; text += length) {
        byte_string name = name_in(text, length = word_length(text));
        tinfer_dim size = TINFER_DIM_UNKNOWN;
        bool is_given = true;

        if (name.len)
            TRY(named_size(state, name, &size));
        if (name.len && must_be_given)
            TRY(is_given_size(state, size, &is_given));
        if (!is_given)
            return refuse_unknown_name(state, name);
        if (is_number(size))
            write_line(state, bound, "{d}", (size_t)size);
        for (size_t i = 0; !is_number(size) && i < length; i++)
            write_line(state, bound, "{s}", (char[]){text[i], '\0'});
    }
    /* What was cut off may read as something else. */
    if (bound->length == sizeof bound->text - 1)
        bound->length = 0;
    return TINFER_OK;
}

/* PyTorch numbers its own symbols: s0, u1. */
static bool is_numbered(byte_string name)
{
    for (size_t i = 1; i < name.len; i++)
        if (!is_digit((char)name.data[i]))
            return false;
    return name.len > 1 && (*name.data == 's' || *name.data == 'u');
}

/* People write "past + 1" or "2*n" for sizes that are only about that. An exporter that has worked
 * a size out rounds it, numbers its symbols, or names several. */
static bool is_worked_out(const char *text)
{
    int names = 0;

    if (strpbrk(text, "(%") || strstr(text, "//") || strstr(text, "**"))
        return true;
    for (size_t length; *text; text += length) {
        byte_string name = name_in(text, length = word_length(text));

        names += is_numbered(name) ? 2 : name.len != 0;
    }
    return names != 1;
}

/* A text that could be negative, as "batch-size" could, is a name unless it is spaced or bracketed.
 */
static tinfer_status read_expression(walk *state, const char *text, tinfer_dim *size, bool *is_one)
{
    tinfer_status status;
    int64_t least, most;
    line bound;

    TRY(bind_names(state, text, false, &bound));
    *is_one = !bound.length;
    if (!bound.length)
        return TINFER_OK;
    status = tinfer_dim_parse(state->context, bound.text, bound.length, size, NULL);
    if (status == TINFER_NO_MEMORY)
        return out_of_memory(state);
    tinfer_dim_bounds(state->context, *size, &least, &most);
    *is_one = status == TINFER_OK && !strchr(text, '#') &&
              (least >= 0 || (strpbrk(text, "( ") && !is_number(*size)));
    return TINFER_OK;
}

tinfer_status read_label(walk *state, byte_string label, reading mode, tinfer_dim *size)
{
    char text[MAX_NAME_BYTES + 1];
    tinfer_dim spelled = TINFER_DIM_UNKNOWN;
    bool is_fixed, is_expression;

    *size = TINFER_DIM_UNKNOWN;
    if (!label.len || label.len > MAX_NAME_BYTES || memchr(label.data, '\0', label.len) ||
        spells(label, "?") || spells(label, "None") || spells(label, "-1"))
        return TINFER_OK;
    TRY(named_size(state, label, size));
    memcpy(text, label.data, label.len);
    text[label.len] = '\0';
    if (word_length(text) == label.len && is_name_start(*text))
        return TINFER_OK;
    TRY(is_given_size(state, *size, &is_fixed));
    if (is_fixed || (mode != AS_WRITTEN && (state->doubts_labels || !is_worked_out(text))))
        return TINFER_OK;
    TRY(read_expression(state, text, &spelled, &is_expression));
    if (!is_expression)
        return TINFER_OK;
    if (mode == AS_INPUT && spelled != TINFER_DIM_UNKNOWN && word_length(text) != label.len) {
        bool is_first;

        state->has_read_label = true;
        TRY(mention_once(state, *size, &is_first));
        if (is_first)
            TRY(add_premise(state, "{n} == {t}", label, tinfer_symint(spelled)));
    }
    *size = spelled;
    return TINFER_OK;
}
