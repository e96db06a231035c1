#include "rules/onnx/progressions.h"

#include <math.h>

progression progression_of(loose_tensor self)
{
    const tinfer_value *held = self->contents;

    if (!held || !is_pair_of_dims(*held))
        return (progression){UNKNOWN, UNKNOWN};
    return (progression){held->as.items[0].as.integer, held->as.items[1].as.integer};
}

tinfer_dim exact_integer(rule_call *call, tinfer_value element)
{
    bool is_whole = element.tag == TINFER_DOUBLE ? element.as.real == floor(element.as.real)
                                                 : element.tag != TINFER_TUPLE;

    return is_whole ? integer_of(call, element) : UNKNOWN;
}

void set_progression(rule_call *call, progression rising)
{
    const tinfer_dtype_set wide = DTYPE_RANGE(I32, I64) | DTYPE_RANGE(F32, F64);
    tinfer_tensor *output = &last_output(call)->tensor;
    tinfer_value *held;

    if (output->contents || rising.first == UNKNOWN ||
        !(dtype_in(call->dtypes[0], wide) || (rising.step == 0 && rising.first == 1)))
        return;
    held = reserve_or_note(call, 3 * sizeof *held);
    if (!held)
        return;
    held[0] = tinfer_tuple(held + 1, 2);
    held[1] = tinfer_symint(rising.first);
    held[2] = tinfer_symint(rising.step);
    output->contents = held;
}

static tinfer_dim apply(rule_call *call, fold operation, tinfer_dim left, tinfer_dim right)
{
    return fold_two(call, operation, dim_element(left), dim_element(right), TINFER_I64).as.integer;
}

tinfer_value progression_element(rule_call *call, tensor self, tinfer_dim index)
{
    progression rising = progression_of(self);
    tinfer_dim element =
        apply(call, FOLD_ADD, rising.first, apply(call, FOLD_MUL, rising.step, index));

    return cast_element(call, dim_element(element), self->dtype);
}

bool runs_along(tensor self, int dim)
{
    for (int i = 0; i < self->rank; i++)
        if (i != dim && self->sizes[i] != 1)
            return false;
    return true;
}

progression sliced_progression(rule_call *call, tensor self, int dim, tinfer_dim start,
                               tinfer_dim step)
{
    if (!runs_along(self, dim))
        return (progression){UNKNOWN, UNKNOWN};
    return (progression){exact_integer(call, progression_element(call, self, start)),
                         apply(call, FOLD_MUL, progression_of(self).step, step)};
}

void fold_progression(rule_call *call, fold operation, tensor left, tensor right)
{
    progression a = progression_of(left), b = progression_of(right);

    if (operation > FOLD_MUL || operation < FOLD_ADD ||
        (a.first == UNKNOWN) == (b.first == UNKNOWN))
        return;
    if (a.first == UNKNOWN)
        a = (progression){exact_integer(call, sole_element(left)), 0};
    else
        b = (progression){exact_integer(call, sole_element(right)), 0};
    set_progression(call,
                    (progression){apply(call, operation, a.first, b.first),
                                  operation != FOLD_MUL ? apply(call, operation, a.step, b.step)
                                  : a.step == 0         ? apply(call, FOLD_MUL, a.first, b.step)
                                                        : apply(call, FOLD_MUL, a.step, b.first)});
}
