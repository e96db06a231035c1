/* The state of one walk over a model, and its ways of failing. */
#ifndef TINFER_ONNX_WALK_H
#define TINFER_ONNX_WALK_H

#include "onnx/arena.h"
#include "rules/onnx/containers.h"
#include "wire.pb-c.h"

#include <tinfer/onnx.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

typedef ProtobufCBinaryData byte_string;

typedef struct walk {
    tinfer_context *context;
    tinfer_error *error;
    arena memory;                /* lasts as long as the model */
    arena scratch;               /* lasts for one node or one type */
    tinfer_onnx_options options; /* whose pointers last only for the inference */
    bool *bindings_used;
    struct named_op *ops, *functions, *unknown_ops;
    struct found_body *bodies;
    struct size_facts *sizes;
    tinfer_dim *nameless; /* the symbols of the inputs' sizes that have no name */
    size_t nameless_count, nameless_used;
    tinfer_result result;
    void *result_memory;
    tinfer_onnx_note *notes;
    const char **premises;
    size_t note_count, conflict_count, premise_count;
    int64_t steps_left;
    int depth;
    bool noted_newer_opset;
    /* What a walk has met, and what the next one therefore leaves aside. */
    bool has_read_label, has_stale, has_declared_number;
    bool doubts_labels, doubts_numbers;
    struct graph_value *awaited; /* after AWAITING */
} walk;

/* Within a walk, this status says that a node reads a value whose own node has yet to run. */
#define AWAITING TINFER_DATA_DEPENDENT

static inline byte_string bytes_of(const char *string)
{
    return (byte_string){strlen(string), (uint8_t *)string};
}

static inline bool same_bytes(byte_string left, byte_string right)
{
    return left.len == right.len && (!left.len || !memcmp(left.data, right.data, left.len));
}

static inline bool spells(byte_string name, const char *word)
{
    return same_bytes(name, bytes_of(word));
}

static inline tinfer_value string_value_of(byte_string name)
{
    return tinfer_string(name.len ? (const char *)name.data : "", name.len);
}

static inline tinfer_status out_of_memory(walk *state)
{
    tinfer_error_set(state->error, TINFER_NO_MEMORY, "out of memory");
    return TINFER_NO_MEMORY;
}

/* For use where `state` is in scope. */
#define ALLOCATE(pointer, memory, count)                                                           \
    do {                                                                                           \
        (pointer) = arena_allocate(memory, (count) * sizeof *(pointer)); /* NOLINT */              \
        if (!(pointer))                                                                            \
            return out_of_memory(state);                                                           \
    } while (0)

/* Adds an item to an array in the walk's memory. */
#define APPEND(array, count, item)                                                                 \
    do {                                                                                           \
        if (!arena_grow(&state->memory, &(array), sizeof *(array), count))                         \
            return out_of_memory(state);                                                           \
        (array)[(count)++] = item;                                                                 \
    } while (0)

/* `*message` is a pointer to the descriptor's struct, which borrows from the bytes. */
tinfer_status unpack(walk *state, arena *memory, const ProtobufCMessageDescriptor *descriptor,
                     byte_string bytes, void *message);
tinfer_status pack(walk *state, arena *memory, const void *message, byte_string *bytes);

/* Counts work against the limit, which keeps functions and loops from multiplying it for ever. */
tinfer_status spend(walk *state, size_t steps);

/* A message that is being put together. What does not fit is cut off. */
typedef struct line {
    size_t length;
    char text[1024];
} line;

/* Appends `pattern`, in which {s} is a C string, {n} a byte_string, which is quoted, {t} a
 * tinfer_value that is a type, {N} a pointer to a node, and {d} a size_t. */
void write_line(const walk *state, line *out, const char *pattern, ...);

/* Ends the walk with `status`, and a message as above. */
#define fail_walk(state, status, ...) (set_walk_error(state, status, __VA_ARGS__), status)
void set_walk_error(walk *state, tinfer_status status, const char *pattern, ...);

/* Lets it go on. */
tinfer_status add_note(walk *state, tinfer_status status, const char *pattern, ...);

/* Records something that the types rest on. */
tinfer_status add_premise(walk *state, const char *pattern, ...);

tinfer_status refuse_nesting(walk *state);

#endif
