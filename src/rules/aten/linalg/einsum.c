/* einsum lines its operands up on one list of axes and multiplies them two at a time. The last of
 * those steps decides the result's layout, and all of them its dtype. */
#include "rules/aten/linalg/contraction.h"
#include "rules/aten/linalg/equation.h"
#include "rules/aten/view/view.h"

enum { MAX_OPERANDS = 256 };

typedef struct contraction {
    equation equation;
    tinfer_dim sizes[MAX_RANK];
    int users[MAX_RANK]; /* for each axis, how many operands have a size other than 1 there */
    tensor operands[MAX_OPERANDS];
    int count;
} contraction;

/* A view with a dim for each axis. A repeated letter takes a diagonal. */
static tinfer_status output_aligned(rule_call *call, contraction *work, tensor operand)
{
    dim_set seen = 0;
    dim_order axes;
    draft view;

    if (dtype_in(operand->dtype, QUANTIZED_DTYPES | BITS_DTYPES | SUB_BYTE_INTEGER_DTYPES |
                                     DTYPE_BIT(F4E2M1FN_X2) | ~TORCH_DTYPES))
        return decline(call, "what the kernel does with {t} is not known", operand->dtype);
    TRY(read_term(call, &work->equation, operand, axes));
    TRY(begin_draft(call, work->equation.axes, &view));
    for (int axis = 0; axis < view.rank; axis++)
        view.sizes[axis] = view.strides[axis] = 1;
    for (int dim = 0; dim < operand->rank; dim++) {
        int axis = axes[dim];

        if (seen & DIM_BIT(axis)) {
            TRY(require_size(call, operand, dim, view.sizes[axis]));
            view.strides[axis] = dim_add(call, view.strides[axis], operand->strides[dim]);
            continue;
        }
        seen |= DIM_BIT(axis);
        view.sizes[axis] = operand->sizes[dim];
        view.strides[axis] = operand->strides[dim];
        if (!is_long(call, operand, dim))
            continue;
        if (work->users[axis]++)
            TRY(require_size(call, operand, dim, work->sizes[axis]));
        work->sizes[axis] = operand->sizes[dim];
    }
    return finish_view(call, view, operand, operand->offset);
}

/* bmm's result holds the shared axes outermost, then the left's, the summed ones and the right's.
 * The operands trade places if all of the right's axes come before the left's. */
static tinfer_status output_contracted(rule_call *call, tensor left, tensor right, dim_set summed)
{
    enum { RIGHT, SUMMED, LEFT, SHARED, GROUP_COUNT };
    dim_set groups[GROUP_COUNT] = {0};
    tinfer_dim sizes[MAX_RANK];
    tinfer_dtype dtype = right->dtype;
    dim_order order;
    int placed = 0;

    TRY(require_contractible(call, left, right));
    for (int axis = 0; axis < left->rank; axis++) {
        int group = summed & DIM_BIT(axis)       ? SUMMED
                    : !is_long(call, left, axis) ? RIGHT
                    : is_long(call, right, axis) ? SHARED
                                                 : LEFT;

        groups[group] |= DIM_BIT(axis);
        sizes[axis] = group == SUMMED ? 1 : (group == RIGHT ? right : left)->sizes[axis];
    }
    if (groups[RIGHT] && groups[RIGHT] < (groups[LEFT] & -groups[LEFT])) {
        dim_set outer = groups[RIGHT];

        groups[RIGHT] = groups[LEFT];
        groups[LEFT] = outer;
        dtype = left->dtype;
    }
    for (int group = 0; group < GROUP_COUNT; group++)
        for (int axis = left->rank - 1; axis >= 0; axis--)
            if (groups[group] & DIM_BIT(axis))
                order[placed++] = (uint8_t)axis;
    TRY(output_in_order(call, INTS(sizes, left->rank), order));
    set_output_dtype(call, last_output(call), dtype);
    return TINFER_OK;
}

/* Sums each axis that no other operand still needs. */
static tinfer_status output_pair(rule_call *call, contraction *work, tensor left, tensor right)
{
    dim_set left_only = 0, right_only = 0, shared = 0;

    for (int axis = work->equation.result_axes; axis < work->equation.axes; axis++) {
        bool in_left = is_long(call, left, axis), in_right = is_long(call, right, axis);

        work->users[axis] -= in_left && in_right;
        if (work->users[axis] == 1 && (in_left || in_right))
            *(!in_right ? &left_only : !in_left ? &right_only : &shared) |= DIM_BIT(axis);
    }
    LET(first, output_sum(call, left, left_only, true));
    LET(second, output_sum(call, right, right_only, true));
    return shared ? output_contracted(call, first, second, shared)
                  : output_multiplied(call, first, second);
}

static tensor take_operand(contraction *work, int64_t index)
{
    tensor taken = work->operands[index];

    work->count--;
    for (int64_t i = index; i < work->count; i++)
        work->operands[i] = work->operands[i + 1];
    return taken;
}

static tinfer_status contract_along_path(rule_call *call, contraction *work, const int64_t *path)
{
    for (; work->count > 1; path += 2) {
        int64_t first = path[path[1] < path[0]], second = path[path[1] >= path[0]];
        tensor right;

        REQUIRE(first != second && first >= 0 && second < work->count,
                "the path cannot contract operands {} and {} of {}", first, second, work->count);
        right = take_operand(work, second);
        LET(product, output_pair(call, work, take_operand(work, first), right));
        work->operands[work->count++] = product;
    }
    return TINFER_OK;
}

static tinfer_status contract_in_turn(rule_call *call, contraction *work)
{
    for (int i = 1; i < work->count; i++) {
        LET(product, output_pair(call, work, work->operands[0], work->operands[i]));
        work->operands[0] = product;
    }
    return TINFER_OK;
}

static tinfer_status output_without_summed_axes(rule_call *call, const contraction *work,
                                                bool contracted)
{
    tensor whole = work->operands[0];
    int rank = work->equation.result_axes;

    if (rank == whole->rank)
        return output_same(call, whole);
    return contracted ? viewed(call, whole, sizes_between(whole, 0, rank))
                      : output_sum(call, whole, EVERY_DIM << rank, false);
}

RULE einsum(rule_call *call, string_value text, tensor_list operands, int_list path)
{
    int path_length = operands.count == 1 ? 1 : 2 * (operands.count - 1);
    contraction work;

    REQUIRE(operands.count > 0, "expected at least one operand");
    if (operands.count > MAX_OPERANDS)
        return over_limit(call, "{} operands pass the limit of {}", operands.count, MAX_OPERANDS);
    REQUIRE(!path.given || path.count == path_length, "expected path to have {} items, but got {}",
            path_length, path.count);
    TRY(read_equation(call, text, operands, &work.equation));
    memset(work.users, 0, sizeof work.users);
    for (work.count = 0; work.count < operands.count; work.count++) {
        LET(aligned, output_aligned(call, &work, tensor_at(operands, work.count)));
        work.operands[work.count] = aligned;
    }
    TRY(path.given ? contract_along_path(call, &work, path.items) : contract_in_turn(call, &work));
    TRY(output_without_summed_axes(call, &work, operands.count > 1));
    call->dtypes[0] = last_output(call)->tensor.dtype;
    return TINFER_OK;
}
