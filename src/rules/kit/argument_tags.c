#include "rules/kit/argument_tags.h"

bool holds_signature(const tinfer_value *args, const uint8_t *signature)
{
    for (; *signature != SIGNATURE_END; signature++, args++) {
        parameter_kind kind = *signature & SIGNATURE_KIND;

        if (*signature & SIGNATURE_OPTIONAL && is_none(args))
            continue;
        if (*signature & SIGNATURE_LIST
                ? !holds_list(args, kind, *signature & SIGNATURE_OPTIONAL_ITEMS)
                : !holds_kind(args, kind))
            return false;
    }
    return true;
}
