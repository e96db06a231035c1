/* A row of a typing table. An operator has one for each way in which devices and releases treat it,
 * and its handle points to one of them. Rows are generated at build time, or
 * made at run time for custom operators. They hold offsets rather than pointers where they can,
 * since each pointer in a shared library costs file size and start-up time. */
#ifndef TINFER_RULES_KIT_ROW_H
#define TINFER_RULES_KIT_ROW_H

#include <string.h>
#include <tinfer/context.h>
#include <tinfer/op.h>

typedef struct rule_call rule_call;

/* What a parameter holds, or the items of a list parameter. */
typedef enum parameter_kind {
    KIND_TENSOR,
    KIND_INT,
    KIND_SYMINT,
    KIND_FLOAT,
    KIND_BOOL,
    KIND_SCALAR,
    KIND_STRING,
    KIND_DTYPE,
    KIND_DEVICE,
    KIND_LAYOUT,
    KIND_MEMORY_FORMAT,
    KIND_GENERATOR,
    KIND_OPAQUE /* a storage, a stream: any value will do */
} parameter_kind;

enum { NO_DEFAULT = UINT16_MAX, NO_ARGUMENT = UINT8_MAX };

/* Beside the public TINFER_PARAMETER_ flags. */
enum { PARAMETER_OPTIONAL_ITEMS = 64 };

typedef struct parameter {
    uint32_t name, type, default_text; /* in `strings` */
    uint16_t default_value;            /* in `constants`, or NO_DEFAULT */
    uint8_t kind;
    uint8_t flags;
    uint8_t fixed_length; /* the 2 of int[2] */
} parameter;

/* A typing rule gives one dtype for each return, and one of these verdicts. After the last two, the
 * row's conditions have to be weighed. */
enum {
    TYPING_ACCEPTED,
    TYPING_LOOSE, /* an argument does not have just the tag that its parameter wants */
    TYPING_UNUSUAL,
    TYPING_UNKNOWN /* a return has no dtype */
};
typedef int typing_rule(const tinfer_value *args, tinfer_dtype default_dtype, tinfer_dtype *dtypes);

/* Calls a shape family with the operands that `bound` names: below BOUND_CONSTANT an argument, from
 * there on one of the table's constants. */
enum { BOUND_CONSTANT = 64 };
typedef tinfer_status shape_rule(rule_call *call, const tinfer_value *args, const uint16_t *bound);

/* A row's way into the engine's fast path. The context is not null, and all arguments are given. */
typedef tinfer_status op_entry(const tinfer_context *context, const tinfer_op *op,
                               const tinfer_value *args, tinfer_result *result);

/* A bit for each of the library's typing tables. */
typedef uint16_t table_set;

/* The pools that the rows of one domain, or one custom operator, point into. */
typedef struct op_table {
    const char *strings;
    const tinfer_value *constants;
    const parameter *parameters;
    const uint16_t *indices; /* runs of parameter numbers, and runs of bound operands */
    const tinfer_op *ops;    /* sorted by name, overload and version */
    size_t op_count;
} op_table;

/* How the outputs of the shape family become those of the operator. */
typedef enum op_form {
    FORM_FUNCTIONAL,
    FORM_IN_PLACE,      /* they must fit `self` */
    FORM_IN_PLACE_VIEW, /* `self` takes their geometry */
    FORM_OUT            /* the out= arguments are resized to them */
} op_form;

enum {
    OP_RANDOM = 1,
    OP_COPIES = 4,    /* the family gives views, and the operator makes contiguous copies */
    OP_CUSTOM = 8,    /* the row is the start of a custom_op */
    OP_ITEMWISE = 16, /* `bound` starts with the row that answers each item, and an operand count */
    OP_ENDS_FUNCTIONAL = 32,     /* it writes to no argument, and returns no list */
    OP_ENDS_IN_DESTINATION = 64, /* it writes to one tensor alone, and returns it */
    OP_TYPED_BY_SHAPE = 128,     /* its dtypes are known only once its shapes are */
    OP_PORTABLE = 256            /* every device answers it alike */
};

/* How the prober saw a kernel treat a destination. One with no traits keeps its strides if its
 * sizes are right, else takes those of the family's output, and must not be expanded once it has
 * its sizes.
 */
typedef enum write_trait {
    TRAIT_RESIZED_CONTIGUOUS = 1, /* resizing makes it contiguous */
    TRAIT_REUSED_CONTIGUOUS = 2,  /* the same, but only if it had elements */
    TRAIT_NEVER_RESIZED = 4,      /* other sizes are an error */
    TRAIT_ALWAYS_RESTRIDED = 8,   /* it is resized even if its sizes are right */
    TRAIT_CONTIGUOUS_ONLY = 16,   /* with the right sizes, other strides are an error */
    TRAIT_MAY_OVERLAP = 32,       /* it may be expanded */
    TRAIT_OVERLAP_FIRST = 64,     /* it must not be expanded even before it is resized */
    TRAIT_APART_FROM_INPUTS = 128 /* an input may be the same elements, but not some of them */
} write_trait;

/* Where a tensor may lie; src/rules/targets/devices.txt says what each means. */
typedef enum tensor_place {
    PLACE_SHARED,
    PLACE_ANYWHERE,
    PLACE_ALSO_ON_CPU,
    PLACE_ON_CPU,
    PLACE_INDEX_LIKE
} tensor_place;

struct tinfer_op {
    op_entry *entry;     /* null: the general path */
    typing_rule *typing; /* null: no dtype rule */
    shape_rule *shape;   /* null: no shape rule */
    const op_table *table;
    uint64_t tensor_arguments; /* a bit for each tensor, or list of them */
    uint32_t usual_dtypes;     /* of the leader, where the entry types usual calls itself */
    uint32_t bound;            /* in `indices` */
    table_set absent_from;     /* the tables in which this is not the overload's row */
    uint16_t flags;
    uint8_t argument_count, return_count;
    uint8_t form;
    uint8_t device_argument;                      /* or NO_ARGUMENT */
    uint8_t layout_argument;                      /* or NO_ARGUMENT */
    uint8_t first_destination, destination_count; /* the arguments that results are written to */
    uint8_t version;
    uint16_t traits;     /* in `indices`, a set for each destination; or 0 for none */
    uint16_t places;     /* in `indices`, one for each argument and return; or 0 for all shared */
    int16_t to_handle;   /* in rows: the way to the one that stands for this schema */
    int16_t to_next;     /* and to the next in the ring of this overload's rows */
    uint32_t parameters; /* in `indices`: the arguments, then the returns */
    union {
        uint32_t conditions; /* of a row with a typing rule: in aten_condition_runs */
        uint32_t formals;    /* of an ONNX row: in its registry */
    };
    uint32_t domain, name, overload, returns_text, tags; /* in `strings`; tags part at spaces */
    uint32_t rule_text[3];                               /* by tinfer_rule_kind */
};

/* A shape family by name, for custom operators. `operands` has a letter for each of its
 * parameters, as python/tinfer/tables/families.py lists them. */
typedef struct shape_family {
    const char *name;
    const char *operands;
    shape_rule *rule;
} shape_family;

extern const shape_family shape_families[];
extern const size_t shape_family_count;

/* No other domain has versions. */
static inline bool is_onnx_op(const tinfer_op *op)
{
    return op->version;
}

static inline bool is_none(const tinfer_value *value)
{
    return value->tag == TINFER_NONE;
}

static inline bool string_is(const tinfer_value *string, const char *word)
{
    return string->tag == TINFER_STRING && string->length == strlen(word) &&
           (!*word || !memcmp(string->as.string, word, strlen(word)));
}

static inline const char *op_string(const tinfer_op *op, uint32_t offset)
{
    return op->table->strings + offset;
}

/* The returns follow the arguments. */
static inline const parameter *op_parameter(const tinfer_op *op, size_t index)
{
    return &op->table->parameters[op->table->indices[op->parameters + index]];
}

static inline const parameter *op_return(const tinfer_op *op, size_t index)
{
    return op_parameter(op, op->argument_count + index);
}

#endif
