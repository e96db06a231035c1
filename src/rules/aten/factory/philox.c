/* Counter-based random numbers. A key is two numbers, along a last dim. */
#include "rules/kit/rule.h"

static tinfer_status require_keys(rule_call *call, tensor keys)
{
    TRY(require_rank_at_least(call, keys, 1));
    return require_size(call, keys, -1, 2);
}

RULE philox_key_split(rule_call *call, tensor keys, int64_t splits)
{
    TRY(require_keys(call, keys));
    TRY(require_at_least(call, splits, 1, "num_splits"));
    return output_batch(call, DIMS(splits), sizes_of(keys));
}

RULE philox_key_fold_in(rule_call *call, tensor keys, optional_tensor data)
{
    TRY(require_keys(call, keys));
    if (data)
        TRY(require_one_element(call, data));
    return output_contiguous(call, sizes_of(keys));
}

/* There is one key, or a batch of them that broadcasts to `self` and has its rank. */
RULE philox_draw(rule_call *call, tensor self, tensor keys)
{
    TRY(require_keys(call, keys));
    if (keys->rank > 1)
        TRY(require_rank(call, keys, self->rank + 1));
    for (int i = 0; i < keys->rank - 1; i++)
        TRY(require_expandable_size(call, keys, i, self->sizes[i]));
    return output_like(call, self, NO_FORMAT);
}
