/* The overloads for named dims, which PyTorch had up to 2.12. A descriptor has no names. */
#include "rules/aten/factory/factory.h"

static tinfer_status decline_names(rule_call *call, any_value names)
{
    return is_none(names) ? TINFER_OK : decline(call, "the result would have named dims");
}

RULE new_unnamed(rule_call *call, int_list sizes, any_value names, memory_format format)
{
    TRY(decline_names(call, names));
    return output_in_format(call, sizes, format);
}

RULE rename_dims(rule_call *call, tensor self, any_value names)
{
    TRY(decline_names(call, names));
    return output_alias(call, self);
}
