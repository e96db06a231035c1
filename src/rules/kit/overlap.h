/* Whether a kernel's destination may share memory with its inputs. As at::get_overlap_status, these
 * judge only dense tensors, and pass symbolic ones. */
#ifndef TINFER_RULES_KIT_OVERLAP_H
#define TINFER_RULES_KIT_OVERLAP_H

#include "rules/kit/outputs.h"

/* `written` may be `input` itself, but no other tensor that has some of its elements. */
tinfer_status require_apart(rule_call *call, tensor written, tensor input);

tinfer_status require_disjoint_destination(rule_call *call, tensor input);

/* For a kernel that would read what it has overwritten: the destination of the last output, once
 * resized, has no element of `input`. A functional form passes, and so does None. */
static inline tinfer_status require_disjoint(rule_call *call, optional_tensor input)
{
    if (LIKELY(call->op->form == FORM_FUNCTIONAL) || !input)
        return TINFER_OK;
    return require_disjoint_destination(call, input);
}

static inline tinfer_status require_each_disjoint(rule_call *call, tensor_list inputs)
{
    for (int i = 0; i < inputs.count; i++)
        TRY(require_disjoint(call, tensor_at(inputs, i)));
    return TINFER_OK;
}

#endif
