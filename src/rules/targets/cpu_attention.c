/* The CPU attends with its flash kernel where that is allowed and able, and else with products. */
#include "rules/targets/cpu.h"

/* The kernel has no gradient for the mask. It is refused even while gradients are off. */
static bool flash_takes_mask(rule_call *call, tensor mask, tensor query, tensor key)
{
    const tinfer_dim whole[] = {query->sizes[BATCH], query->sizes[HEADS], query->sizes[LENGTH],
                                key->sizes[LENGTH]};

    if (mask->flags & TINFER_TENSOR_REQUIRES_GRAD || (mask->rank != 2 && mask->rank != HEADED_RANK))
        return false;
    for (int i = 1; i <= mask->rank; i++)
        if (size_at(mask, -i) != 1 &&
            !usually_equal(call, size_at(mask, -i), whole[HEADED_RANK - i]) &&
            !dim_equal(call, size_at(mask, -i), 1))
            return false;
    return true;
}

static bool flash_takes_heads(rule_call *call, const attention_call *asked)
{
    tensor query = asked->query, key = asked->key, value = asked->value;

    if (query->rank != HEADED_RANK || key->rank != HEADED_RANK || value->rank != HEADED_RANK ||
        !usually_equal(call, query->sizes[BATCH], key->sizes[BATCH]) ||
        !usually_equal(call, query->sizes[BATCH], value->sizes[BATCH]) ||
        !usually_equal(call, key->sizes[HEADS], value->sizes[HEADS]))
        return false;
    if (!asked->shares_heads || dim_equal(call, key->sizes[HEADS], 0))
        return usually_equal(call, query->sizes[HEADS], key->sizes[HEADS]);
    return usually_equal(call, dim_mod(call, query->sizes[HEADS], key->sizes[HEADS]), 0);
}

static bool flash_takes_rows(rule_call *call, tensor self, tensor query)
{
    return self->dtype == query->dtype && dim_equal(call, self->strides[FEATURES], 1) &&
           usually_equal(call, self->sizes[FEATURES], query->sizes[FEATURES]);
}

static tinfer_status flash_takes(rule_call *call, const attention_call *asked, bool *takes)
{
    tensor query = asked->query, key = asked->key;
    optional_tensor mask = asked->mask;

    *takes = false;
    if (asked->dropout > 0 || !dtype_in(query->dtype, STANDARD_FLOATING_DTYPES) ||
        !flash_takes_heads(call, asked))
        return TINFER_OK;
    /* The test of the mask fails on a vector, which the other kernel would have taken. */
    if (mask && !(mask->flags & TINFER_TENSOR_REQUIRES_GRAD))
        TRY(require_dim(call, mask, -2));
    *takes = flash_takes_rows(call, query, query) && flash_takes_rows(call, key, query) &&
             flash_takes_rows(call, asked->value, query) &&
             (!mask || flash_takes_mask(call, mask, query, key)) &&
             !dim_equal(call, query->sizes[LENGTH], 0) && !dim_equal(call, key->sizes[LENGTH], 0);
    return TINFER_OK;
}

tinfer_status cpu_attention(rule_call *call, const attention_call *asked, attention_kernel *kernel)
{
    int allowed = setting_of(call, TINFER_SETTING_ATTENTION);
    bool flash = false;

    if (allowed & TINFER_ATTENTION_FLASH)
        TRY(flash_takes(call, asked, &flash));
    REQUIRE(flash || allowed & TINFER_ATTENTION_MATH,
            "none of the attention kernels that are allowed takes these operands");
    *kernel = flash ? FLASH_KERNEL : MATH_KERNEL;
    return TINFER_OK;
}

/* Rows that are all the same one pass. */
static bool has_interleaved_rows(rule_call *call, tensor self)
{
    return dim_less(call, self->strides[LENGTH], self->sizes[FEATURES]) &&
           !dim_equal(call, self->strides[LENGTH], 0) && dim_less(call, 1, self->sizes[LENGTH]);
}

static tinfer_dim query_block(rule_call *call, tinfer_dim length)
{
    enum { LONG = 192, VERY_LONG = 768 };

    return dim_less(call, length, LONG)        ? dim_min(call, length, 32)
           : dim_less(call, length, VERY_LONG) ? 64
                                               : 256;
}

/* The kernel multiplies blocks of queries and keys as if their rows were dense. In 16 bits it gives
 * all but tiny products to oneDNN, which refuses rows that would then overlap. */
tinfer_status cpu_flash_attention_backward(rule_call *call, tensor query, tensor key)
{
    enum { KEY_BLOCK = 512, TINY_PRODUCT = 16 * 16 * 16 };
    bool onednn = false;
    tinfer_dim block;

    if (item_size(query->dtype) == 2 &&
        (has_interleaved_rows(call, query) || has_interleaved_rows(call, key)))
        TRY(onednn_takes(call, query->dtype, &onednn));
    if (!onednn || is_empty(call, query) || is_empty(call, key))
        return TINFER_OK;
    block = dim_mul(call, dim_min(call, key->sizes[LENGTH], KEY_BLOCK), query->sizes[FEATURES]);
    if (!dim_less(call, TINY_PRODUCT,
                  dim_mul(call, query_block(call, query->sizes[LENGTH]), block)))
        return TINFER_OK;
    if (query->dtype != TINFER_BF16)
        return decline(call, "whether oneDNN gets these products is not known");
    return invalid(call, "expected the features of {a} and {a} to be innermost", ARG(query),
                   ARG(key));
}
