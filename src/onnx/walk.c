#include "onnx/walk.h"

#include <stdarg.h>
#include <stdio.h>

enum { QUOTED_BYTES = 80, MAX_NOTES = 1000 };

static void *allocate_for_protobuf(void *memory, size_t bytes)
{
    return arena_allocate(memory, bytes);
}

static void leave_to_arena(void *memory, void *piece)
{
    (void)memory;
    (void)piece;
}

tinfer_status unpack(walk *state, arena *memory, const ProtobufCMessageDescriptor *descriptor,
                     byte_string bytes, void *message)
{
    ProtobufCAllocator allocator = {allocate_for_protobuf, leave_to_arena, memory};
    void *unpacked = protobuf_c_message_unpack(descriptor, &allocator, bytes.len, bytes.data);

    memcpy(message, &unpacked, sizeof unpacked);
    if (memory->ran_out)
        return out_of_memory(state);
    return unpacked
               ? TINFER_OK
               : fail_walk(state, TINFER_INVALID,
                           "this is no ONNX model, or a truncated one: its {s}Proto is malformed",
                           descriptor->short_name);
}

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
    tinfer_tensor bare;

    if (value.tag == TINFER_TENSOR) {
        bare = *value.as.tensor;
        bare.contents = NULL;
        value.as.tensor = &bare;
    }
    advance(out, tinfer_value_format(state->context, value, out->text + out->length, room_in(out)));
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

/* When there is no more room, the first conflict takes the last place. */
tinfer_status add_note(walk *state, tinfer_status status, const char *pattern, ...)
{
    line out = {0};
    va_list arguments;
    char *kept;

    state->conflict_count += status == TINFER_INVALID;
    if (state->note_count >= MAX_NOTES && (status != TINFER_INVALID || state->conflict_count > 1))
        return TINFER_OK;
    if (!state->notes)
        ALLOCATE(state->notes, &state->memory, MAX_NOTES);
    va_start(arguments, pattern);
    write_holes(state, &out, pattern, arguments);
    va_end(arguments);
    ALLOCATE(kept, &state->memory, out.length + 1);
    state->note_count += state->note_count < MAX_NOTES;
    state->notes[state->note_count - 1] =
        (tinfer_onnx_note){status, memcpy(kept, out.text, out.length + 1)};
    return TINFER_OK;
}
