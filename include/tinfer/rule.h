/* Shape rules for custom operators, written with the helpers of the built-in ones.
 *
 * A rule checks its arguments, and then gives its outputs in the schema's order. The library sets
 * their dtypes and devices, and fits them to any in-place or out= argument. A rule that computes
 * and compares sizes only through these functions serves symbolic sizes too. */
#ifndef TINFER_RULE_H
#define TINFER_RULE_H

#include <tinfer/context.h>
#include <tinfer/symbols.h>

/* One call. It, and every list that these functions make, lasts until the rule returns. */
typedef struct tinfer_rule_call tinfer_rule_call;

/* `args` holds every argument of the schema, with its type; an int may be a symbolic dim. Tensors
 * have a known rank, sizes and strides. A rule runs on the caller's thread, and may be asked again
 * about one call when the result is too small. */
typedef tinfer_status tinfer_shape_rule(tinfer_rule_call *call, const tinfer_value *args,
                                        void *user);

/* As tinfer_context_register, with a named dtype rule and a shape rule of your own. */
TINFER_API tinfer_status tinfer_context_register_rule(tinfer_context *context, const char *schema,
                                                      const char *dtype, tinfer_shape_rule *shape,
                                                      void *user, const tinfer_op **op,
                                                      tinfer_error *error);

/* Returns from the rule unless a step succeeds. */
#define TINFER_TRY(step)                                                                           \
    do {                                                                                           \
        tinfer_status tinfer_tried = (step);                                                       \
        if (tinfer_tried != TINFER_OK)                                                             \
            return tinfer_tried;                                                                   \
    } while (0)

/* Sizes or strides, borrowed. TINFER_DIMS(n, 2) lasts to the end of its block in C, and of its
 * statement in C++. */
typedef struct tinfer_dims {
    const tinfer_dim *items;
    int count;
} tinfer_dims;

#ifdef __cplusplus
#include <initializer_list>
static inline tinfer_dims tinfer_dims_of(std::initializer_list<tinfer_dim> dims)
{
    return {dims.begin(), static_cast<int>(dims.size())};
}
#define TINFER_DIMS(...) tinfer_dims_of({__VA_ARGS__})
#else
#define TINFER_DIMS(...)                                                                           \
    ((tinfer_dims){(const tinfer_dim[]){__VA_ARGS__},                                              \
                   (int)(sizeof((const tinfer_dim[]){__VA_ARGS__}) / sizeof(tinfer_dim))})
#endif

/* All the sizes; those from `first` up to `last`, as Python slices; an `int[]`, or none for None.
 */
TINFER_API tinfer_dims tinfer_sizes(const tinfer_tensor *tensor);
TINFER_API tinfer_dims tinfer_sizes_between(const tinfer_tensor *tensor, int first, int last);
TINFER_API tinfer_dims tinfer_list_dims(tinfer_value list);

/* Arithmetic, with Python's division and remainder. An overflow or a division by zero gives 1, and
 * makes the call invalid once the rule has returned. */
TINFER_API tinfer_dim tinfer_add(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_sub(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_mul(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_div(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_mod(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_min(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_max(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API tinfer_dim tinfer_product(tinfer_rule_call *call, tinfer_dims dims);

/* For choosing between valid cases. Where symbols leave the answer open, these follow the
 * hints, or else take the general case (sizes differ, and are large), and record that they did. */
TINFER_API bool tinfer_is_equal(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API bool tinfer_is_less(tinfer_rule_call *call, tinfer_dim left, tinfer_dim right);
TINFER_API bool tinfer_is_contiguous(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                     tinfer_memory_format format);
TINFER_API tinfer_memory_format tinfer_suggest_format(tinfer_rule_call *call,
                                                      const tinfer_tensor *tensor);

/* Checks, whose failure is an invalid call with its message. Where symbols leave one open, it is
 * assumed. A `dim` may count from the end. `what` names the number in the message. */
TINFER_API tinfer_status tinfer_require_rank(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                             int least, int most);
TINFER_API tinfer_status tinfer_require_size(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                             int64_t dim, tinfer_dim size);
TINFER_API tinfer_status tinfer_require_sizes(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                              tinfer_dims sizes);
TINFER_API tinfer_status tinfer_require_same_size(tinfer_rule_call *call, const tinfer_tensor *left,
                                                  int64_t left_dim, const tinfer_tensor *right,
                                                  int64_t right_dim);
TINFER_API tinfer_status tinfer_require_dtype(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                              tinfer_dtype_set dtypes);
TINFER_API tinfer_status tinfer_require_equal(tinfer_rule_call *call, const char *what,
                                              tinfer_dim number, tinfer_dim expected);
TINFER_API tinfer_status tinfer_require_at_least(tinfer_rule_call *call, const char *what,
                                                 tinfer_dim number, tinfer_dim least);

/* The place of one of the tensor's dims. */
TINFER_API tinfer_status tinfer_wrap_dim(tinfer_rule_call *call, const tinfer_tensor *tensor,
                                         int64_t dim, int *place);

/* For tinfer_error_set: any other rejection, or TINFER_NO_RULE to decline. */
TINFER_API tinfer_error *tinfer_rule_error(tinfer_rule_call *call);

/* These replace `*sizes`: by their broadcast with `other`, and by themselves followed by `more`. */
TINFER_API tinfer_status tinfer_broadcast(tinfer_rule_call *call, tinfer_dims *sizes,
                                          const tinfer_tensor *other);
TINFER_API tinfer_status tinfer_append(tinfer_rule_call *call, tinfer_dims *sizes,
                                       tinfer_dims more);

/* New tensors, as torch.empty, empty_strided and empty_like make them. */
TINFER_API tinfer_status tinfer_output_empty(tinfer_rule_call *call, tinfer_dims sizes,
                                             tinfer_memory_format format);
TINFER_API tinfer_status tinfer_output_strided(tinfer_rule_call *call, tinfer_dims sizes,
                                               tinfer_dims strides);
TINFER_API tinfer_status tinfer_output_like(tinfer_rule_call *call, const tinfer_tensor *tensor);

/* A new tensor some of whose sizes depend on contents, and are given as TINFER_DIM_UNKNOWN. */
TINFER_API tinfer_status tinfer_output_data_dependent(tinfer_rule_call *call, tinfer_dims sizes);

/* A view of an argument, as as_strided makes it. */
TINFER_API tinfer_status tinfer_output_view(tinfer_rule_call *call, const tinfer_tensor *base,
                                            tinfer_dims sizes, tinfer_dims strides,
                                            tinfer_dim offset);

/* A return that is no tensor, or for None an undefined one. */
TINFER_API tinfer_status tinfer_output_value(tinfer_rule_call *call, tinfer_value value);

#endif
