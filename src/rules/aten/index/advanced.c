/* NumPy's advanced indexing: a list that has, for each dim, None, integers or a part of a mask. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/view/geometry.h"
#include "rules/aten/view/lists.h"
#include "rules/kit/overlap.h"
#include "rules/targets/target.h"

typedef struct selection {
    dim_set indexed;
    shape block;      /* the broadcast of the indices, which replaces the indexed dims */
    int block_start;  /* among the result's dims */
    bool by_contents; /* the block's last size is the number of true elements of a mask */
    tinfer_dim least_mask, largest_mask; /* in elements */
} selection;

static bool is_mask(tensor index)
{
    return index->dtype == TINFER_B8 || index->dtype == TINFER_U8;
}

static tinfer_status require_index_count(rule_call *call, tensor self, int count)
{
    REQUIRE_AS(INDEX_ERROR, count <= self->rank, "too many indices ({}) for {a} of rank {}", count,
               ARG(self), self->rank);
    return TINFER_OK;
}

static tinfer_status require_mask_fits(rule_call *call, tensor self, int first, tensor mask)
{
    TRY(require_index_count(call, self, mask->rank ? first + mask->rank : 0));
    for (int i = 0; i < mask->rank; i++)
        TRY_AS(INDEX_ERROR, require_same_size(call, self, first + i, mask, i));
    return TINFER_OK;
}

static tinfer_status broadcast_index(rule_call *call, selection *chosen, int_list sizes,
                                     tensor index)
{
    return raising(call, TINFER_INDEX_ERROR, broadcast_into(call, &chosen->block, sizes, index));
}

/* A mask stands for a vector of indices into each of its dims. */
static tinfer_status add_index(rule_call *call, tensor self, int dim, tensor index,
                               selection *chosen)
{
    if (!is_mask(index)) {
        REQUIRE_AS(INDEX_ERROR, index->dtype == TINFER_I64 || index->dtype == TINFER_I32,
                   "expected indices to be i64, i32, u8 or b8, but got {t}", index->dtype);
        TRY(require_index_count(call, self, dim + 1));
        chosen->indexed |= DIM_BIT(dim);
        return broadcast_index(call, chosen, sizes_of(index), index);
    }
    TRY(require_mask_fits(call, self, dim, index));
    for (int i = 0; i < index->rank; i++)
        chosen->indexed |= DIM_BIT(dim + i);
    if (!index->rank)
        return TINFER_OK;

    tinfer_dim count = element_count(call, index);

    chosen->least_mask = chosen->by_contents ? dim_min(call, chosen->least_mask, count) : count;
    chosen->largest_mask = chosen->by_contents ? dim_max(call, chosen->largest_mask, count) : count;
    chosen->by_contents = true;
    return broadcast_index(call, chosen, DIMS(1), index);
}

/* The masks decide the block's last size unless other indices do, or one of them is empty. */
static tinfer_status weigh_masks(rule_call *call, selection *chosen)
{
    tinfer_dim *last = &chosen->block.sizes[chosen->block.rank - 1];

    chosen->by_contents = dim_equal(call, *last, 1);
    REQUIRE_AS(INDEX_ERROR,
               chosen->by_contents ||
                   must_be_at_most(call, dim_min(call, *last, 1), chosen->least_mask),
               "an empty mask cannot broadcast with {} indices", *last);
    if (chosen->by_contents) {
        chosen->by_contents = chosen->least_mask != 0;
        *last = chosen->by_contents ? TINFER_DIM_UNKNOWN : 0;
    }
    return TINFER_OK;
}

static tinfer_status select_by(rule_call *call, tensor self, tensor_list indices, selection *chosen)
{
    dim_set run;
    int first;

    TRY(require_index_count(call, self, indices.count));
    chosen->indexed = 0;
    chosen->block.rank = 0;
    chosen->by_contents = false;
    for (int i = 0, dim = 0; i < indices.count; i++) {
        optional_tensor index = tensor_at(indices, i);

        if (index)
            TRY(add_index(call, self, dim, index, chosen));
        dim += index && is_mask(index) ? index->rank : 1;
    }
    /* The kernel misses that all are None only when it has elements to move. */
    REQUIRE(chosen->indexed || (indices.count && is_empty(call, self)),
            "expected at least one index");
    /* The block takes the place of adjacent dims, and comes first when they are apart. */
    first = chosen->indexed ? __builtin_ctzll(chosen->indexed) : 0;
    run = chosen->indexed >> first;
    chosen->block_start = run & (run + 1) ? 0 : first;
    return chosen->by_contents ? weigh_masks(call, chosen) : TINFER_OK;
}

static tinfer_status require_indexable_dims(rule_call *call, tensor self, const selection *chosen)
{
    const tinfer_tensor block = {.rank = chosen->block.rank, .sizes = chosen->block.sizes};

    for (int i = 0; i < self->rank && !chosen->by_contents; i++)
        REQUIRE_AS(INDEX_ERROR,
                   !(chosen->indexed & DIM_BIT(i)) ||
                       must_be_filled_for(call, self->sizes[i], &block),
                   "every index is out of range for size 0 of {a} at dim {}", ARG(self), i);
    return TINFER_OK;
}

/* The result's sizes, over the strides with which the kernel walks `self`: 0 in the block. */
static tinfer_status walk_of(rule_call *call, tensor self, tensor_list indices, selection *chosen,
                             draft *walk)
{
    TRY(select_by(call, self, indices, chosen));
    TRY(require_indexable_dims(call, self, chosen));
    TRY(begin_draft(call, self->rank - __builtin_popcountll(chosen->indexed) + chosen->block.rank,
                    walk));
    for (int i = 0; i < chosen->block.rank; i++)
        set_dim(*walk, chosen->block_start + i, chosen->block.sizes[i], 0);
    for (int i = 0, kept = 0; i < self->rank; i++) {
        if (chosen->indexed & DIM_BIT(i))
            continue;
        copy_dim(*walk, kept < chosen->block_start ? kept : kept + chosen->block.rank, self, i);
        kept++;
    }
    return TINFER_OK;
}

/* An index as the kernel's iterator sees it: broadcast, made i64, and of the result's rank. */
static tinfer_status index_operand(rule_call *call, tensor index, const selection *chosen, int rank)
{
    int_list block = shape_sizes(&chosen->block);
    shape sizes;

    if (is_mask(index)) {
        TRY(output_contiguous(call, INTS(block.items + block.count - 1, 1)));
        TRY(take_output(call, &index));
        TRY(expanded(call, index, block));
    } else if (index->dtype == TINFER_I32) {
        LET(spread, expanded(call, index, block));
        TRY(output_like(call, spread, NO_FORMAT));
    } else {
        TRY(expanded(call, index, block));
    }
    TRY(take_output(call, &index));
    sizes.rank = 0;
    for (int i = -chosen->block_start; sizes.rank < rank; i++)
        shape_push(&sizes, i >= 0 && i < block.count ? block.items[i] : 1);
    return viewed(call, index, shape_sizes(&sizes));
}

RULE indexed(rule_call *call, tensor self, tensor_list indices)
{
    tensor operands[MAX_RANK + 1];
    tinfer_tensor source;
    selection chosen;
    dim_order order;
    int count = 0;
    draft walk;

    REQUIRE_AS(INDEX_ERROR, indices.count || !is_since(call, RELEASE(2, 12)),
               "expected at least one index");
    TRY(walk_of(call, self, indices, &chosen, &walk));
    source = (tinfer_tensor){.rank = walk.rank, .sizes = walk.sizes, .strides = walk.strides};
    if (chosen.by_contents) {
        tinfer_dim picked = dim_from_contents(call, 0, chosen.largest_mask);

        if (picked == TINFER_DIM_UNKNOWN)
            return output_data_dependent(call, sizes_of(&source));
        chosen.block.sizes[chosen.block.rank - 1] = picked;
        walk.sizes[chosen.block_start + chosen.block.rank - 1] = picked;
    }
    operands[count++] = &source;
    for (int i = 0; i < indices.count; i++) {
        optional_tensor index = tensor_at(indices, i);

        if (!index || (is_mask(index) && !index->rank))
            continue;
        TRY(index_operand(call, index, &chosen, walk.rank));
        TRY(take_output(call, &operands[count++]));
    }
    iteration_order(call, sizes_of(&source), operands, count, order);
    TRY(output_in_order(call, sizes_of(&source), order));
    TRY(require_disjoint(call, self));
    return require_each_disjoint(call, indices);
}

/* One value under one mask becomes masked_fill, which takes any rank and dtype of value. With the
 * dtype of `self`, the other way gives the same. */
static bool fills_under_mask(rule_call *call, tensor self, tensor_list indices, tensor values,
                             int *place)
{
    int given = 0;

    for (int i = 0; i < indices.count; i++) {
        if (tensor_at(indices, i)) {
            given++;
            *place = i;
        }
    }
    return given == 1 && is_mask(tensor_at(indices, *place)) &&
           (values->dtype == self->dtype ? known_one(call, element_count(call, values))
                                         : dim_equal(call, element_count(call, values), 1));
}

RULE index_written(rule_call *call, tensor self, tensor_list indices, tensor values,
                   bool accumulate)
{
    selection chosen;
    int place = 0;
    draft walk;

    if (!accumulate && fills_under_mask(call, self, indices, values, &place)) {
        TRY(require_index_count(call, self, indices.count));
        TRY(require_mask_fits(call, self, place, tensor_at(indices, place)));
        return output_like(call, self, NO_FORMAT);
    }
    REQUIRE(values->dtype == self->dtype, "expected {a} to be {t}, as {a} is, but got {t}",
            ARG(values), self->dtype, ARG(self), values->dtype);
    if (!indices.count && is_empty(call, self))
        return decline(call, "whether the kernel notices that there is no index, with nothing to "
                             "write, is not known");
    TRY(walk_of(call, self, indices, &chosen, &walk));
    TRY(require_rank_between(call, values, 0, walk.rank));
    for (int i = 0, added = walk.rank - values->rank; i < values->rank; i++)
        if (walk.sizes[added + i] != TINFER_DIM_UNKNOWN)
            TRY(require_expandable_size(call, values, i, walk.sizes[added + i]));
    TRY(output_like(call, self, NO_FORMAT));
    if (call->op->form != FORM_IN_PLACE)
        return TINFER_OK;
    TRY(require_disjoint(call, values));
    return require_each_disjoint(call, indices);
}

static tinfer_status require_no_masks(rule_call *call, tensor_list indices)
{
    for (int i = 0; i < indices.count; i++)
        REQUIRE(!tensor_at(indices, i) || !is_mask(tensor_at(indices, i)),
                "expected indices to be i64 or i32, but got {t}", tensor_at(indices, i)->dtype);
    return TINFER_OK;
}

RULE unsafe_index(rule_call *call, tensor self, tensor_list indices)
{
    TRY(require_no_masks(call, indices));
    return indexed(call, self, indices);
}

static tinfer_status clamped(rule_call *call, tensor index)
{
    TRY(output_like(call, index, NO_FORMAT));
    set_output_dtype(call, last_output(call), index->dtype);
    return TINFER_OK;
}

/* An empty `self` is replaced by one with size 1 in its empty indexed dims, and, by an oversight of
 * the kernel, size 0 in the dims past the list. */
static tinfer_status indexed_in_empty(rule_call *call, tensor self, tensor_list indices)
{
    shape sizes;

    sizes.rank = 0;
    for (int i = 0; i < self->rank; i++)
        shape_push(&sizes, i >= indices.count      ? 0
                           : tensor_at(indices, i) ? dim_max(call, self->sizes[i], 1)
                                                   : self->sizes[i]);
    LET(filled, output_contiguous(call, shape_sizes(&sizes)));
    TRY(map_tensors(call, &indices, clamped));
    return unsafe_index(call, filled, indices);
}

COLD_RULE unsafe_masked_index(rule_call *call, tensor self, tensor mask, tensor_list indices)
{
    if (is_empty(call, self))
        return indexed_in_empty(call, self, indices);
    LET(picked, unsafe_index(call, self, indices));
    return contiguous_broadcast(call, picked, mask);
}

COLD_RULE unsafe_masked_index_put_accumulate(rule_call *call, tensor self, tensor mask,
                                             tensor_list indices, tensor values)
{
    if (is_surely_empty(self))
        return output_like(call, self, NO_FORMAT);
    TRY(require_no_masks(call, indices));
    LET(masked, contiguous_broadcast(call, values, mask));
    return index_written(call, self, indices, masked, true);
}
