#include "tensor/packing.h"

#include <string.h>
#include <tinfer/op.h>

/* Kept in a tensor's flags, beside the public ones. */
enum { PACKED_STRIDES = 32, PACKED_CONTENTS = 64 };

static inline void pack_bytes(packer *out, const void *bytes, size_t count)
{
    size_t length = out->length;

    if (count && length + count <= out->capacity)
        memcpy(out->bytes + length, bytes, count);
    out->length = length + count;
}

/* Seven bits to a byte, with the sign in the lowest so that -1 is short too. */
static inline void pack_number(packer *out, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);

    for (; bits > 127; bits >>= 7)
        pack_bytes(out, &(unsigned char){(unsigned char)(bits | 128)}, 1);
    pack_bytes(out, &(unsigned char){(unsigned char)bits}, 1);
}

static void pack_numbers(packer *out, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_number(out, numbers[i]);
}

static void pack_values(packer *out, const tinfer_value *values, size_t count);

static void pack_tensor(packer *out, const tinfer_tensor *tensor)
{
    bool has_strides = !has_default_strides(tensor);
    size_t rank = (size_t)tensor->rank;
    unsigned char head[] = {tensor->dtype,
                            tensor->flags | (has_strides ? PACKED_STRIDES : 0) |
                                (tensor->contents ? PACKED_CONTENTS : 0),
                            tensor->device.type, tensor->device.index_plus_one,
                            (unsigned char)rank};

    pack_bytes(out, head, sizeof head);
    pack_bytes(out, &tensor->storage, sizeof tensor->storage);
    pack_number(out, tensor->offset);
    pack_number(out, tensor->storage_bytes);
    pack_numbers(out, tensor->sizes, rank);
    pack_numbers(out, tensor->strides, has_strides ? rank : 0);
    out->unpacked_bytes += 2 * rank * sizeof(tinfer_dim);
    if (tensor->contents)
        pack_values(out, tensor->contents, 1);
}

static size_t bytes_pointed_to(tinfer_value value)
{
    return value.tag == TINFER_COMPLEX ? sizeof(tinfer_complex) : value.length;
}

static void pack_value(packer *out, tinfer_value value)
{
    pack_number(out, value.tag | (int64_t)value.length << 5);
    if (value.tag == TINFER_TENSOR) {
        out->unpacked_bytes += sizeof(tinfer_tensor);
        pack_tensor(out, value.as.tensor);
    } else if (holds_items(value)) {
        pack_values(out, value.as.items, value.length);
    } else if (holds_integers(value)) {
        out->unpacked_bytes += value.length * sizeof(int64_t);
        pack_numbers(out, value.as.integers, value.length);
    } else if (value.tag == TINFER_STRING || value.tag == TINFER_COMPLEX) {
        out->unpacked_bytes += padded(bytes_pointed_to(value));
        pack_bytes(out, value.as.string, bytes_pointed_to(value));
    } else {
        pack_number(out, value.as.integer);
    }
}

static void pack_values(packer *out, const tinfer_value *values, size_t count)
{
    out->unpacked_bytes += count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        pack_value(out, values[i]);
}

void pack_call(packer *out, const tinfer_step *call)
{
    pack_number(out, (int64_t)call->settings);
    pack_values(out, call->args, call->count);
    pack_number(out, (int64_t)call->output_count);
    out->unpacked_bytes += call->output_count * (sizeof(tinfer_output) + sizeof(void *));
    for (size_t i = 0; i < call->output_count; i++) {
        const tinfer_output *output = &call->outputs[i];
        int64_t origin[] = {output->kind, output->return_index, output->argument, output->item,
                            output->value != NULL};

        pack_numbers(out, origin, sizeof origin / sizeof *origin);
        if (output->value)
            pack_values(out, output->value, 1);
        if (output->kind < TINFER_OUTPUT_UNDEFINED)
            pack_tensor(out, &output->tensor);
        else
            pack_number(out, output->tensor.dtype);
    }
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

static int64_t unpack_number(unpacker *in)
{
    uint64_t bits = 0;

    for (int shift = 0;; shift += 7) {
        bits |= (uint64_t)(*in->next & 127) << shift;
        if (*in->next++ < 128)
            return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
}

static const int64_t *unpack_numbers(unpacker *in, size_t count)
{
    int64_t *numbers = take(in, count * sizeof *numbers);

    for (size_t i = 0; i < count; i++)
        numbers[i] = unpack_number(in);
    return numbers;
}

static const tinfer_dim *contiguous_strides(unpacker *in, const tinfer_tensor *tensor)
{
    tinfer_dim *strides = take(in, (size_t)tensor->rank * sizeof *strides);

    for (int i = tensor->rank - 1; i >= 0; i--)
        strides[i] = i == tensor->rank - 1
                         ? 1
                         : strides[i + 1] * (tensor->sizes[i + 1] ? tensor->sizes[i + 1] : 1);
    return strides;
}

static const tinfer_value *unpack_values(unpacker *in, size_t count);

static tinfer_tensor *unpack_tensor(unpacker *in, tinfer_tensor *tensor)
{
    unsigned char head[5];

    unpack_bytes(in, head, sizeof head);
    *tensor = (tinfer_tensor){.dtype = head[0],
                              .flags = head[1] & ~(PACKED_STRIDES | PACKED_CONTENTS),
                              .device = {head[2], head[3]},
                              .rank = head[4]};
    unpack_bytes(in, (void *)&tensor->storage, sizeof tensor->storage);
    if (in->buffers && tensor->storage)
        tensor->storage = storage_of(tensor)->buffer;
    tensor->offset = unpack_number(in);
    tensor->storage_bytes = unpack_number(in);
    tensor->sizes = unpack_numbers(in, head[4]);
    tensor->strides =
        head[1] & PACKED_STRIDES ? unpack_numbers(in, head[4]) : contiguous_strides(in, tensor);
    if (head[1] & PACKED_CONTENTS)
        tensor->contents = unpack_values(in, 1);
    return tensor;
}

static tinfer_value unpack_value(unpacker *in)
{
    int64_t head = unpack_number(in);
    tinfer_value value = {head & 31, (uint32_t)(head >> 5), {0}};
    size_t bytes = bytes_pointed_to(value);

    if (value.tag == TINFER_TENSOR)
        value.as.tensor = unpack_tensor(in, take(in, sizeof(tinfer_tensor)));
    else if (holds_items(value))
        value.as.items = unpack_values(in, value.length);
    else if (holds_integers(value))
        value.as.integers = unpack_numbers(in, value.length);
    else if (value.tag == TINFER_STRING || value.tag == TINFER_COMPLEX)
        value.as.string = unpack_bytes(in, take(in, bytes), bytes);
    else
        value.as.integer = unpack_number(in);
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
    *output = (tinfer_output){.kind = (uint8_t)unpack_number(in)};
    output->return_index = (uint8_t)unpack_number(in);
    output->argument = (uint16_t)unpack_number(in);
    output->item = (uint32_t)unpack_number(in);
    if (unpack_number(in))
        output->value = unpack_values(in, 1);
    if (output->kind < TINFER_OUTPUT_UNDEFINED)
        unpack_tensor(in, &output->tensor);
    else
        output->tensor.dtype = (tinfer_dtype)unpack_number(in);
}

void unpack_call(const pending_call *call, void *memory, bool buffers, tinfer_step *step)
{
    unpacker in = {packed_values(call), memory, buffers};
    tinfer_output *outputs;

    step->op = call->op;
    step->default_dtype = call->default_dtype;
    step->settings = (uint64_t)unpack_number(&in);
    step->replay = tinfer_op_is_random(call->op) ? generator_access(call)->storage->buffer : NULL;
    step->count = tinfer_op_argument_count(call->op);
    step->args = unpack_values(&in, step->count);
    step->output_count = (size_t)unpack_number(&in);
    step->outputs = outputs = take(&in, step->output_count * sizeof *outputs);
    step->buffers = take(&in, step->output_count * sizeof *step->buffers);
    for (size_t i = 0; i < step->output_count; i++) {
        unpack_output(&in, &outputs[i]);
        step->buffers[i] = NULL;
    }
}
