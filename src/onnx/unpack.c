/* Reading protobuf's wire format into the structs of wire.proto. protobuf-c's own reader would copy
 * every weight, and has no limit on nesting. */
#include "onnx/walk.h"

/* Inference reads the elements of no tensor this large, so they stay packed. */
enum { LARGEST_READ_TENSOR_BYTES = 1 << 16 };

typedef struct cursor {
    const uint8_t *at, *end;
} cursor;

typedef struct unpacker {
    walk *state;
    arena *memory;
    int graphs; /* around the present message */
} unpacker;

typedef struct wire_field {
    uint32_t id;
    ProtobufCWireType type;
    uint64_t number;   /* unless it has a length */
    byte_string bytes; /* if it has */
} wire_field;

static bool take_varint(cursor *in, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 70 && in->at < in->end; shift += 7) {
        *number |= (uint64_t)(*in->at & 127) << shift;
        if (*in->at++ < 128)
            return true;
    }
    return false;
}

static bool take_fixed(cursor *in, int width, uint64_t *number)
{
    if (in->end - in->at < width)
        return false;
    *number = 0;
    for (int i = 0; i < width; i++)
        *number |= (uint64_t)*in->at++ << 8 * i;
    return true;
}

static bool take_payload(cursor *in, wire_field *field)
{
    if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return take_varint(in, &field->number);
    if (field->type == PROTOBUF_C_WIRE_TYPE_32BIT || field->type == PROTOBUF_C_WIRE_TYPE_64BIT)
        return take_fixed(in, field->type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8, &field->number);
    if (field->type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED || !take_varint(in, &field->number) ||
        field->number > (uint64_t)(in->end - in->at))
        return false;
    field->bytes = (byte_string){field->number, (uint8_t *)in->at};
    in->at += field->number;
    return true;
}

static ProtobufCWireType wire_type_of(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_BYTES || type == PROTOBUF_C_TYPE_MESSAGE
               ? PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED
           : type == PROTOBUF_C_TYPE_FLOAT  ? PROTOBUF_C_WIRE_TYPE_32BIT
           : type == PROTOBUF_C_TYPE_DOUBLE ? PROTOBUF_C_WIRE_TYPE_64BIT
                                            : PROTOBUF_C_WIRE_TYPE_VARINT;
}

static size_t member_bytes(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_BYTES                                    ? sizeof(byte_string)
           : type == PROTOBUF_C_TYPE_MESSAGE                                ? sizeof(void *)
           : type == PROTOBUF_C_TYPE_INT32 || type == PROTOBUF_C_TYPE_FLOAT ? sizeof(uint32_t)
                                                                            : sizeof(uint64_t);
}

/* Where the field's next value goes. Null when memory runs out. */
static void *place_for(arena *memory, ProtobufCMessage *message,
                       const ProtobufCFieldDescriptor *described)
{
    void *member = (char *)message + described->offset;
    void *quantifier = (char *)message + described->quantifier_offset;
    size_t bytes = member_bytes(described->type), *count = quantifier;

    if (described->label != PROTOBUF_C_LABEL_REPEATED) {
        if (described->type != PROTOBUF_C_TYPE_MESSAGE)
            *(protobuf_c_boolean *)quantifier = true;
        return member;
    }
    if (!arena_grow(memory, member, bytes, *count))
        return NULL;
    return memset(*(char **)member + (*count)++ * bytes, 0, bytes);
}

static tinfer_status refuse(const unpacker *reader, const ProtobufCMessage *message)
{
    return fail_walk(reader->state, TINFER_INVALID,
                     "this is no ONNX model, or a truncated one: its {s}Proto is malformed",
                     message->descriptor->short_name);
}

static tinfer_status read_message(unpacker reader, const ProtobufCMessageDescriptor *descriptor,
                                  byte_string bytes, ProtobufCMessage **message);

static tinfer_status store(const unpacker *reader, ProtobufCMessage *message,
                           const ProtobufCFieldDescriptor *described, const wire_field *field)
{
    void *place = place_for(reader->memory, message, described);
    uint32_t narrow = (uint32_t)field->number;

    if (!place)
        return out_of_memory(reader->state);
    if (described->type == PROTOBUF_C_TYPE_MESSAGE)
        return read_message(*reader, described->descriptor, field->bytes, place);
    if (described->type == PROTOBUF_C_TYPE_BYTES)
        *(byte_string *)place = field->bytes;
    else if (member_bytes(described->type) == sizeof narrow)
        memcpy(place, &narrow, sizeof narrow);
    else
        memcpy(place, &field->number, sizeof field->number);
    return TINFER_OK;
}

static tinfer_status store_packed(const unpacker *reader, ProtobufCMessage *message,
                                  const ProtobufCFieldDescriptor *described, byte_string bytes)
{
    cursor in = {bytes.data, bytes.data + bytes.len};
    wire_field item = {.type = wire_type_of(described->type)};

    while (in.at < in.end)
        TRY(take_payload(&in, &item) ? store(reader, message, described, &item)
                                     : refuse(reader, message));
    return TINFER_OK;
}

/* `written` is all that follows the field's tag. */
static tinfer_status take_field(const unpacker *reader, ProtobufCMessage *message,
                                const wire_field *field, byte_string written, bool is_large)
{
    const ProtobufCFieldDescriptor *described = message->descriptor->fields;
    const ProtobufCFieldDescriptor *end = described + message->descriptor->n_fields;

    while (described < end && described->id != field->id)
        described++;
    if (described < end && field->type == wire_type_of(described->type))
        return store(reader, message, described, field);
    if (described < end && described->label == PROTOBUF_C_LABEL_REPEATED &&
        field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
        !(is_large && described->flags & PROTOBUF_C_FIELD_FLAG_PACKED))
        return store_packed(reader, message, described, field->bytes);
    if (!arena_grow(reader->memory, &message->unknown_fields, sizeof *message->unknown_fields,
                    message->n_unknown_fields))
        return out_of_memory(reader->state);
    message->unknown_fields[message->n_unknown_fields++] =
        (ProtobufCMessageUnknownField){field->id, field->type, written.len, written.data};
    return TINFER_OK;
}

/* A message that is there already takes the fields too, as protobuf has it. */
static tinfer_status read_message(unpacker reader, const ProtobufCMessageDescriptor *descriptor,
                                  byte_string bytes, ProtobufCMessage **message)
{
    cursor in = {bytes.data, bytes.len ? bytes.data + bytes.len : bytes.data};

    if (descriptor == &wire__graph__descriptor && reader.graphs++ > MAX_GRAPH_DEPTH)
        return refuse_nesting(reader.state);
    if (!*message) {
        *message = arena_allocate(reader.memory, descriptor->sizeof_message);
        if (!*message)
            return out_of_memory(reader.state);
        memset(*message, 0, descriptor->sizeof_message);
        (*message)->descriptor = descriptor;
    }
    while (in.at != in.end) {
        uint64_t tag;
        bool has_tag = take_varint(&in, &tag) && tag >> 3 && tag <= UINT32_MAX;
        wire_field field = {.id = (uint32_t)(tag >> 3), .type = (ProtobufCWireType)(tag & 7)};
        const uint8_t *start = in.at;

        if (!has_tag || !take_payload(&in, &field))
            return refuse(&reader, *message);
        TRY(take_field(&reader, *message, &field,
                       (byte_string){(size_t)(in.at - start), (uint8_t *)start},
                       bytes.len > LARGEST_READ_TENSOR_BYTES));
    }
    return TINFER_OK;
}

tinfer_status unpack(walk *state, arena *memory, const ProtobufCMessageDescriptor *descriptor,
                     byte_string bytes, void *message)
{
    ProtobufCMessage *unpacked = NULL;
    tinfer_status status = read_message((unpacker){state, memory, 0}, descriptor, bytes, &unpacked);

    memcpy(message, &unpacked, sizeof(void *));
    return status;
}
