#include "onnx/walk.h"

#include <stdarg.h>
#include <stdio.h>

enum { QUOTED_BYTES = 80, MAX_NOTES = 1000 };

tinfer_status pack(walk *state, arena *memory, const void *message, byte_string *bytes)
{
    size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *packed;

    ALLOCATE(packed, memory, length);
    *bytes = (byte_string){protobuf_c_message_pack(message, packed), packed};
    return TINFER_OK;
}

tinfer_status spend(walk *state, size_t steps)
{
    state->steps_left -= (int64_t)steps;
    if (state->steps_left >= 0)
        return TINFER_OK;
    return fail_walk(state, TINFER_OVER_LIMIT,
                     "the model's functions, loops and types unfold past the limit of {d} more "
                     "steps than it has bytes",
                     (size_t)MAX_EXTRA_STEPS);
}

tinfer_status refuse_nesting(walk *state)
{
    return fail_walk(state, TINFER_OVER_LIMIT,
                     "the nesting of subgraphs and functions is over the limit of {d} levels",
                     (size_t)MAX_GRAPH_DEPTH);
}

static size_t room_in(const line *out)
{
    return sizeof out->text - out->length;
}

static void advance(line *out, size_t length)
{
    out->length += length < room_in(out) ? length : room_in(out) - 1;
}

static void write_value(const walk *state, line *out, tinfer_value value)
{
    advance(out,
            tinfer_onnx_type_format(state->context, value, out->text + out->length, room_in(out)));
}

static void write_name(const walk *state, line *out, byte_string name)
{
    bool is_long = name.len > QUOTED_BYTES;

    name.len = is_long ? QUOTED_BYTES : name.len;
    write_value(state, out, string_value_of(name));
    write_line(state, out, is_long ? "..." : "");
}

static void write_node(const walk *state, line *out, const Wire__Node *node)
{
    if (node->name.len || !node->n_output)
        write_line(state, out, "the {n} node {n}", node->op_type, node->name);
    else
        write_line(state, out, "the {n} node that gives {n}", node->op_type, node->output[0]);
}

static void write_holes(const walk *state, line *out, const char *pattern, va_list arguments)
{
    for (; *pattern; pattern++) {
        char *end = out->text + out->length;

        if (*pattern != '{') {
            *end = *pattern;
            advance(out, 1);
            continue;
        }
        if (pattern[1] == 's')
            advance(out,
                    (size_t)snprintf(end, room_in(out), "%s", va_arg(arguments, const char *)));
        else if (pattern[1] == 'd')
            advance(out, (size_t)snprintf(end, room_in(out), "%zu", va_arg(arguments, size_t)));
        else if (pattern[1] == 'n')
            write_name(state, out, va_arg(arguments, byte_string));
        else if (pattern[1] == 't')
            write_value(state, out, va_arg(arguments, tinfer_value));
        else
            write_node(state, out, va_arg(arguments, const Wire__Node *));
        pattern += 2;
    }
    out->text[out->length] = '\0';
}

void write_line(const walk *state, line *out, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    write_holes(state, out, pattern, arguments);
    va_end(arguments);
}

void set_walk_error(walk *state, tinfer_status status, const char *pattern, ...)
{
    line out = {0};
    va_list arguments;

    va_start(arguments, pattern);
    write_holes(state, &out, pattern, arguments);
    va_end(arguments);
    tinfer_error_set(state->error, status, "%s", out.text);
}

/* Null when memory runs out. */
static const char *kept_line(walk *state, const char *pattern, va_list arguments)
{
    line out = {0};
    char *kept;

    write_holes(state, &out, pattern, arguments);
    kept = arena_allocate(&state->memory, out.length + 1);
    return kept ? memcpy(kept, out.text, out.length + 1) : NULL;
}

/* When there is no more room, the first conflict takes the last place. */
tinfer_status add_note(walk *state, tinfer_status status, const char *pattern, ...)
{
    tinfer_onnx_note note = {status, NULL};
    va_list arguments;

    state->conflict_count += status == TINFER_INVALID;
    if (state->note_count >= MAX_NOTES && (status != TINFER_INVALID || state->conflict_count > 1))
        return TINFER_OK;
    va_start(arguments, pattern);
    note.text = kept_line(state, pattern, arguments);
    va_end(arguments);
    if (!note.text)
        return out_of_memory(state);
    state->note_count -= state->note_count == MAX_NOTES;
    APPEND(state->notes, state->note_count, note);
    return TINFER_OK;
}

tinfer_status add_premise(walk *state, const char *pattern, ...)
{
    va_list arguments;
    const char *premise;

    va_start(arguments, pattern);
    premise = kept_line(state, pattern, arguments);
    va_end(arguments);
    if (!premise)
        return out_of_memory(state);
    APPEND(state->premises, state->premise_count, premise);
    return TINFER_OK;
}
