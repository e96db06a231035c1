#include "rules/aten/window/padding.h"

#include "rules/kit/images.h"

/* As _pad_enum numbers them. */
enum { PAD_REFLECT, PAD_REPLICATE, PAD_CIRCULAR, PAD_CONSTANT, PAD_MODE_COUNT };

typedef struct sides {
    tinfer_dim before, after;
} sides;

static sides sides_at(tensor self, int_list padding, int dim)
{
    int index = 2 * (self->rank - 1 - dim);

    return index < padding.count ? (sides){padding.items[index], padding.items[index + 1]}
                                 : (sides){0, 0};
}

static tinfer_status begin_padded_draft(rule_call *call, tensor self, int_list padding,
                                        draft *begun)
{
    REQUIRE(padding.count % 2 == 0, "expected an even number of paddings, but got {}",
            padding.count);
    TRY(require_rank_at_least(call, self, padding.count / 2));
    TRY(begin_draft_like(call, self, begun));
    for (int i = self->rank - padding.count / 2; i < self->rank; i++) {
        sides added = sides_at(self, padding, i);

        begun->sizes[i] = dim_add(call, self->sizes[i], dim_add(call, added.before, added.after));
    }
    return TINFER_OK;
}

/* Negative padding crops. With nothing to add, the cropped view is cloned. */
RULE constant_pad_nd(rule_call *call, tensor self, int_list padding)
{
    tinfer_tensor cropped = *self;
    bool adds = call->symbols && is_packed(call, self); /* its result is contiguous either way */
    draft result;

    TRY(begin_padded_draft(call, self, padding, &result));
    for (int i = self->rank - padding.count / 2; i < self->rank; i++) {
        sides added = sides_at(self, padding, i);
        tinfer_dim change =
            dim_add(call, dim_min(call, added.before, 0), dim_min(call, added.after, 0));

        REQUIRE(must_be_at_most(call, 0, dim_add(call, self->sizes[i], change)),
                "padding {} and {} crops more than size {} at dim {}", added.before, added.after,
                self->sizes[i], i);
        adds = adds || dim_less(call, 0, added.before) || dim_less(call, 0, added.after);
    }
    if (adds)
        return finish_images(call, result, suggests_channels_last(call, self));
    cropped.sizes = result.sizes;
    return output_like(call, &cropped, NO_FORMAT);
}

static tinfer_status begin_edge_draft(rule_call *call, int64_t space, tensor self, int_list padding,
                                      bool reflects, draft *begun)
{
    TRY(require_image_rank(call, self, space));
    TRY(require_list_length(call, padding, 2 * space, "padding"));
    TRY(begin_padded_draft(call, self, padding, begun));
    for (int i = self->rank - (int)space; reflects && i < self->rank; i++) {
        sides added = sides_at(self, padding, i);
        tinfer_dim most = dim_sub(call, self->sizes[i], 1);

        REQUIRE(must_be_at_most(call, added.before, most) &&
                    must_be_at_most(call, added.after, most),
                "expected padding {} and {} to be less than size {} at dim {}", added.before,
                added.after, self->sizes[i], i);
    }
    return TINFER_OK;
}

/* Reflection and replication. */
RULE edge_padding(rule_call *call, int64_t space, tensor self, int_list padding, bool reflects)
{
    tinfer_dim longest = 0;
    draft result;

    TRY(begin_edge_draft(call, space, self, padding, reflects, &result));
    TRY(require_images(call, self, space));
    /* The kernels are content if one of the padded dims has elements left. */
    for (int i = self->rank - (int)space; i < self->rank; i++)
        longest = dim_max(call, longest, result.sizes[i]);
    REQUIRE(must_be_filled(call, longest), "the padding leaves no element of {a}", ARG(self));
    TRY(finish_images(call, result, suggests_channels_last(call, self)));
    return reflects && space == 2 && self->rank == 3 ? keep_fitting_destination(call, false)
                                                     : TINFER_OK;
}

RULE edge_padding_backward(rule_call *call, int64_t space, tensor grad, tensor self,
                           int_list padding, bool reflects, bool needs_images)
{
    draft padded;

    /* Of the 3-d kernels, only that of replication reads a size before it checks the rank. */
    if (space < 3 || needs_images)
        TRY(require_dim(call, self, (int)space));
    if (needs_images)
        TRY(require_images(call, self, space));
    TRY(begin_edge_draft(call, space, self, padding, reflects, &padded));
    TRY(space < 3 || needs_images ? require_dim(call, grad, self->rank - 1)
                                  : require_rank(call, grad, self->rank));
    TRY(require_sizes(call, grad, INTS(padded.sizes, padded.rank)));
    return output_images_like(call, self, suggests_channels_last(call, self));
}

RULE pad_circular(rule_call *call, tensor self, int_list padding)
{
    draft result;

    /* The kernel ignores a last number that has no partner. */
    padding.count -= padding.count % 2;
    TRY(begin_padded_draft(call, self, padding, &result));
    TRY(require_rank_between(call, self, padding.count / 2 + 1, padding.count / 2 + 2));
    for (int i = self->rank - padding.count / 2; i < self->rank; i++) {
        sides added = sides_at(self, padding, i);

        REQUIRE(must_be_at_most(call, added.before, self->sizes[i]) &&
                    must_be_at_most(call, added.after, self->sizes[i]),
                "padding {} and {} would wrap around size {} more than once", added.before,
                added.after, self->sizes[i]);
        if (dim_less(call, dim_min(call, added.before, added.after), 0)) {
            tinfer_dim wrapped = dim_max(call, dim_max(call, added.before, added.after), 0);

            /* The kernel's slices then overlap or are cut short, which fails for some sizes. */
            if (dim_less(call, result.sizes[i], dim_mul(call, wrapped, 2)))
                return decline(call, "what the kernel does when it wraps around more than its crop "
                                     "leaves is not known");
        }
    }
    return finish_contiguous(call, result);
}

RULE pad_enum(rule_call *call, tensor self, int_list padding, int64_t mode, optional_double value)
{
    REQUIRE(padding.count % 2 == 0, "expected an even number of paddings, but got {}",
            padding.count);
    TRY(require_rank_at_least(call, self, padding.count / 2));
    if (mode == PAD_CONSTANT)
        return constant_pad_nd(call, self, padding);
    REQUIRE(value.value == 0, "only constant padding takes a value, but got {f}",
            REAL(value.value));
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR, mode >= 0 && mode < PAD_MODE_COUNT,
               "expected a mode in [0, 3], but got {}", mode);
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR,
               padding.count == 2 || padding.count == 4 || padding.count == 6,
               "expected 2, 4 or 6 paddings in this mode, but got {}", padding.count);
    TRY_AS(NOT_IMPLEMENTED_ERROR, require_image_rank(call, self, padding.count / 2));
    if (mode == PAD_CIRCULAR)
        return pad_circular(call, self, padding);
    return edge_padding(call, padding.count / 2, self, padding, mode == PAD_REFLECT);
}

RULE pad(rule_call *call, tensor self, int_list padding, string_value mode, optional_double value)
{
    static const char *const names[] = {"reflect", "replicate", "circular", "constant"};
    int number = PAD_CONSTANT;

    while (number >= 0 && !string_is(mode, names[number]))
        number--;
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR, number >= 0,
               "expected mode to be reflect, replicate, circular or constant");
    return pad_enum(call, self, padding, number, value);
}
