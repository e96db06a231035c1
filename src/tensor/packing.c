#include "tensor/packing.h"

#include "rules/kit/hints.h"

#include <string.h>
#include <tinfer/op.h>

/* Kept in a tensor's flags, beside the public ones. */
enum { PACKED_STRIDES = 32, PACKED_CONTENTS = 64 };

/* Kept with an output's kind. */
enum { PACKED_KIND = 7, PACKED_ORIGIN = 8, PACKED_VALUE = 16 };

/* The fields before the rank, and a byte for that. */
enum { TENSOR_HEAD = offsetof(tinfer_tensor, rank) + 1, LONGEST_NUMBER = 10 };

/* Each function that packs takes the place of the next byte, and gives the one after its own. One
 * that has to make room gives null when memory runs out. */
typedef unsigned char *cursor;

static COLD cursor grow(packer *out, cursor next, size_t wanted)
{
    size_t used = (size_t)(next - out->bytes), capacity = 2 * (used + wanted);
    unsigned char *bytes = malloc(capacity);

    if (!bytes)
        return NULL;
    memcpy(bytes, out->bytes, used);
    free_packer(out);
    out->bytes = bytes;
    out->end = bytes + capacity;
    return bytes + used;
}

ALWAYS_INLINE cursor make_room(packer *out, cursor next, size_t wanted)
{
    return LIKELY((size_t)(out->end - next) >= wanted) ? next : grow(out, next, wanted);
}

ALWAYS_INLINE cursor pack_bytes(cursor next, const void *bytes, size_t count)
{
    return count ? (cursor)memcpy(next, bytes, count) + count : next;
}

/* Seven bits to a byte. */
ALWAYS_INLINE cursor pack_unsigned(cursor next, uint64_t bits)
{
    for (; bits > 127; bits >>= 7)
        *next++ = (unsigned char)(bits | 128);
    *next++ = (unsigned char)bits;
    return next;
}

/* The sign is the lowest bit, so that -1 is short too. */
ALWAYS_INLINE cursor pack_signed(cursor next, int64_t number)
{
    return pack_unsigned(next, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static uint64_t next_stride(uint64_t stride, tinfer_dim size)
{
    return size ? stride * (uint64_t)size : stride;
}

static cursor pack_values(packer *out, cursor next, const tinfer_value *values, size_t count);

/* The dims go from the last to the first, in which order contiguous strides can be told. */
static cursor pack_tensor(packer *out, cursor next, const tinfer_tensor *tensor)
{
    const tinfer_dim *sizes = tensor->sizes, *strides = tensor->strides;
    const size_t rank = (size_t)tensor->rank;
    uint64_t step = 1, differences = 0;
    cursor head = make_room(out, next, TENSOR_HEAD + (3 + 2 * rank) * LONGEST_NUMBER);

    if (UNLIKELY(!head))
        return NULL;
    out->unpacked_bytes += 2 * rank * sizeof(tinfer_dim);
    memcpy(head, tensor, offsetof(tinfer_tensor, rank));
    head[TENSOR_HEAD - 1] = (unsigned char)rank;
    next = pack_bytes(head + TENSOR_HEAD, (const void *)&tensor->storage, sizeof tensor->storage);
    next = pack_unsigned(next, (uint64_t)tensor->offset);
    next = pack_unsigned(next, (uint64_t)tensor->storage_bytes);
    for (size_t i = rank; i--;) {
        differences |= strides ? (uint64_t)strides[i] ^ step : 0;
        step = next_stride(step, sizes[i]);
        next = pack_unsigned(next, (uint64_t)sizes[i]);
    }
    if (differences) {
        head[offsetof(tinfer_tensor, flags)] |= PACKED_STRIDES;
        for (size_t i = rank; i--;)
            next = pack_unsigned(next, (uint64_t)strides[i]);
    }
    if (LIKELY(!tensor->contents))
        return next;
    head[offsetof(tinfer_tensor, flags)] |= PACKED_CONTENTS;
    return pack_values(out, next, tensor->contents, 1);
}

static size_t bytes_pointed_to(tinfer_value value)
{
    return value.tag == TINFER_COMPLEX ? sizeof(tinfer_complex) : value.length;
}

static NOINLINE cursor pack_sequence(packer *out, cursor next, tinfer_value value)
{
    next = pack_unsigned(next, value.length);
    if (holds_items(value))
        return pack_values(out, next, value.as.items, value.length);
    if (!holds_integers(value)) {
        out->unpacked_bytes += padded(bytes_pointed_to(value));
        next = make_room(out, next, bytes_pointed_to(value));
        return next ? pack_bytes(next, value.as.string, bytes_pointed_to(value)) : NULL;
    }
    out->unpacked_bytes += value.length * sizeof(int64_t);
    next = make_room(out, next, (size_t)value.length * LONGEST_NUMBER);
    for (size_t i = 0; next && i < value.length; i++)
        next = pack_signed(next, value.as.integers[i]);
    return next;
}

static bool is_sequence(tinfer_value value)
{
    return holds_items(value) || holds_integers(value) || value.tag == TINFER_STRING ||
           value.tag == TINFER_COMPLEX;
}

static cursor pack_values(packer *out, cursor next, const tinfer_value *values, size_t count)
{
    out->unpacked_bytes += count * sizeof *values;
    for (const tinfer_value *value = values; next && count--; value++) {
        if (UNLIKELY(!(next = make_room(out, next, 1 + LONGEST_NUMBER))))
            return NULL;
        *next++ = (unsigned char)value->tag;
        if (value->tag == TINFER_TENSOR) {
            out->unpacked_bytes += sizeof(tinfer_tensor);
            next = pack_tensor(out, next, value->as.tensor);
        } else if (value->tag == TINFER_DOUBLE) {
            next = pack_bytes(next, &value->as.real, sizeof value->as.real);
        } else if (is_sequence(*value)) {
            next = pack_sequence(out, next, *value);
        } else if (value->tag != TINFER_NONE) {
            next = pack_signed(next, value->as.integer);
        }
    }
    return next;
}

static cursor pack_output(packer *out, cursor next, const tinfer_output *output)
{
    bool has_origin = output->return_index || output->argument || output->item;

    if (UNLIKELY(!(next = make_room(out, next, 2 + 3 * LONGEST_NUMBER))))
        return NULL;
    *next++ = output->kind | (has_origin ? PACKED_ORIGIN : 0) | (output->value ? PACKED_VALUE : 0);
    if (has_origin) {
        next = pack_unsigned(next, output->return_index);
        next = pack_unsigned(next, output->argument);
        next = pack_unsigned(next, output->item);
    }
    if (LIKELY(output->kind < TINFER_OUTPUT_UNDEFINED))
        next = pack_tensor(out, next, &output->tensor);
    else
        *next++ = output->tensor.dtype;
    return output->value ? pack_values(out, next, output->value, 1) : next;
}

bool pack_call(packer *out, const tinfer_step *call)
{
    cursor next = out->bytes = out->nearby;

    out->end = out->nearby + sizeof out->nearby;
    out->unpacked_bytes = call->output_count * (sizeof(tinfer_output) + sizeof(void *));
    next = pack_unsigned(next, call->settings);
    next = pack_unsigned(next, call->output_count);
    next = pack_values(out, next, call->args, call->count);
    for (size_t i = 0; next && i < call->output_count; i++)
        next = pack_output(out, next, &call->outputs[i]);
    out->length = next ? (size_t)(next - out->bytes) : 0;
    return next;
}

typedef struct unpacker {
    const unsigned char *next;
    char *memory;
    bool buffers;
} unpacker;

static void *take(unpacker *in, size_t bytes)
{
    void *taken = in->memory;

    in->memory += padded(bytes);
    return taken;
}

static void *unpack_bytes(unpacker *in, void *bytes, size_t count)
{
    memcpy(bytes, in->next, count);
    in->next += count;
    return bytes;
}

static uint64_t unpack_unsigned(unpacker *in)
{
    uint64_t bits = 0;

    for (int shift = 0;; shift += 7) {
        bits |= (uint64_t)(*in->next & 127) << shift;
        if (*in->next++ < 128)
            return bits;
    }
}

static int64_t unpack_signed(unpacker *in)
{
    uint64_t bits = unpack_unsigned(in);

    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static void unpack_dims(unpacker *in, tinfer_tensor *tensor, bool has_strides)
{
    size_t rank = (size_t)tensor->rank;
    tinfer_dim *sizes = take(in, 2 * rank * sizeof *sizes), *strides = sizes + rank;
    uint64_t step = 1;

    for (size_t i = rank; i--;) {
        sizes[i] = (tinfer_dim)unpack_unsigned(in);
        strides[i] = (tinfer_dim)step;
        step = next_stride(step, sizes[i]);
    }
    for (size_t i = has_strides ? rank : 0; i--;)
        strides[i] = (tinfer_dim)unpack_unsigned(in);
    tensor->sizes = sizes;
    tensor->strides = strides;
}

static const tinfer_value *unpack_values(unpacker *in, size_t count);

static tinfer_tensor *unpack_tensor(unpacker *in, tinfer_tensor *tensor)
{
    uint8_t flags;

    unpack_bytes(in, tensor, offsetof(tinfer_tensor, rank));
    flags = tensor->flags;
    tensor->flags &= ~(PACKED_STRIDES | PACKED_CONTENTS);
    tensor->rank = *in->next++;
    unpack_bytes(in, (void *)&tensor->storage, sizeof tensor->storage);
    if (in->buffers && tensor->storage)
        tensor->storage = storage_of(tensor)->buffer;
    tensor->offset = (tinfer_dim)unpack_unsigned(in);
    tensor->storage_bytes = (tinfer_dim)unpack_unsigned(in);
    unpack_dims(in, tensor, flags & PACKED_STRIDES);
    tensor->contents = flags & PACKED_CONTENTS ? unpack_values(in, 1) : NULL;
    return tensor;
}

static void unpack_sequence(unpacker *in, tinfer_value *value)
{
    value->length = (uint32_t)unpack_unsigned(in);
    if (holds_items(*value)) {
        value->as.items = unpack_values(in, value->length);
    } else if (holds_integers(*value)) {
        int64_t *numbers = take(in, value->length * sizeof *numbers);

        for (size_t i = 0; i < value->length; i++)
            numbers[i] = unpack_signed(in);
        value->as.integers = numbers;
    } else {
        size_t bytes = bytes_pointed_to(*value);

        value->as.string = unpack_bytes(in, take(in, bytes), bytes);
    }
}

static tinfer_value unpack_value(unpacker *in)
{
    tinfer_value value = {.tag = *in->next++};

    if (value.tag == TINFER_TENSOR)
        value.as.tensor = unpack_tensor(in, take(in, sizeof(tinfer_tensor)));
    else if (value.tag == TINFER_DOUBLE)
        unpack_bytes(in, &value.as.real, sizeof value.as.real);
    else if (is_sequence(value))
        unpack_sequence(in, &value);
    else if (value.tag != TINFER_NONE)
        value.as.integer = unpack_signed(in);
    return value;
}

static const tinfer_value *unpack_values(unpacker *in, size_t count)
{
    tinfer_value *values = take(in, count * sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = unpack_value(in);
    return values;
}

static void unpack_output(unpacker *in, tinfer_output *output)
{
    uint8_t head = *in->next++;

    *output = (tinfer_output){.kind = head & PACKED_KIND};
    if (head & PACKED_ORIGIN) {
        output->return_index = (uint8_t)unpack_unsigned(in);
        output->argument = (uint16_t)unpack_unsigned(in);
        output->item = (uint32_t)unpack_unsigned(in);
    }
    if (output->kind < TINFER_OUTPUT_UNDEFINED)
        unpack_tensor(in, &output->tensor);
    else
        output->tensor.dtype = *in->next++;
    if (head & PACKED_VALUE)
        output->value = unpack_values(in, 1);
}

void unpack_call(const pending_call *call, void *memory, bool buffers, tinfer_step *step)
{
    unpacker in = {packed_values(call), memory, buffers};
    tinfer_output *outputs;

    step->op = call->op;
    step->default_dtype = call->default_dtype;
    step->settings = unpack_unsigned(&in);
    step->output_count = (size_t)unpack_unsigned(&in);
    step->replay = is_random(call->op) ? generator_access(call)->storage->buffer : NULL;
    step->count = tinfer_op_argument_count(call->op);
    step->args = unpack_values(&in, step->count);
    step->outputs = outputs = take(&in, step->output_count * sizeof *outputs);
    step->buffers = take(&in, step->output_count * sizeof *step->buffers);
    for (size_t i = 0; i < step->output_count; i++) {
        unpack_output(&in, &outputs[i]);
        step->buffers[i] = NULL;
    }
}
