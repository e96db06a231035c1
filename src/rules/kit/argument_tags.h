/* The tests with which a generated typing rule makes sure of its arguments' tags. */
#ifndef TINFER_RULES_KIT_ARGUMENT_TAGS_H
#define TINFER_RULES_KIT_ARGUMENT_TAGS_H

#include "rules/kit/row.h"
#include "types/dtype.h"
#include "types/limits.h"

static inline bool holds_kind(const tinfer_value *value, parameter_kind kind)
{
    switch (kind) {
    case KIND_TENSOR:
        return value->tag == TINFER_TENSOR && is_dtype(value->as.tensor->dtype);
    case KIND_INT:
    case KIND_SYMINT:
        return value->tag == TINFER_INT;
    case KIND_FLOAT:
        return value->tag == TINFER_DOUBLE;
    case KIND_BOOL:
        return value->tag == TINFER_BOOL;
    case KIND_SCALAR:
        return value->tag >= TINFER_INT && value->tag <= TINFER_BOOL;
    case KIND_STRING:
        return value->tag == TINFER_STRING;
    case KIND_DTYPE:
        return value->tag == TINFER_DTYPE && is_dtype(value->as.integer);
    case KIND_DEVICE:
        return value->tag == TINFER_DEVICE;
    case KIND_LAYOUT:
        return value->tag == TINFER_LAYOUT && (uint64_t)value->as.integer <= TINFER_JAGGED;
    case KIND_MEMORY_FORMAT:
        return value->tag == TINFER_MEMORY_FORMAT &&
               (uint64_t)value->as.integer <= TINFER_CHANNELS_LAST_3D;
    case KIND_GENERATOR:
        return value->tag == TINFER_GENERATOR;
    default:
        return true;
    }
}

static inline bool holds_list(const tinfer_value *value, parameter_kind kind, bool optional_items)
{
    if (value->length > MAX_LIST_LENGTH)
        return false;
    if (kind == KIND_INT || kind == KIND_SYMINT)
        return value->tag == TINFER_INT_LIST;
    if (value->tag != TINFER_LIST)
        return false;
    for (uint32_t i = 0; i < value->length; i++)
        if (!holds_kind(&value->as.items[i], kind) &&
            !(optional_items && value->as.items[i].tag == TINFER_NONE))
            return false;
    return true;
}

/* A signature has a byte for each argument: its kind, with these flags. */
enum {
    SIGNATURE_KIND = 15,
    SIGNATURE_LIST = 16,
    SIGNATURE_OPTIONAL = 32,
    SIGNATURE_OPTIONAL_ITEMS = 64,
    SIGNATURE_END = 128
};

bool holds_signature(const tinfer_value *args, const uint8_t *signature);

#define HOLDS_SIGNATURE(args, ...)                                                                 \
    __extension__({                                                                                \
        static const uint8_t signature[] = {__VA_ARGS__, SIGNATURE_END};                           \
        holds_signature(args, signature);                                                          \
    })

#endif
