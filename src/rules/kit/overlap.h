/* Whether a kernel's destination may share memory with its inputs. As at::get_overlap_status, these
 * judge only dense tensors. */
#ifndef TINFER_RULES_KIT_OVERLAP_H
#define TINFER_RULES_KIT_OVERLAP_H

#include "rules/kit/outputs.h"

/* `written` may be `input` itself, but no other tensor that has some of its elements. */
tinfer_status require_apart(rule_call *call, tensor written, tensor input);

/* The same for the out= argument of a return, in the forms that have one. */
static inline tinfer_status require_out_apart(rule_call *call, int index, optional_tensor input)
{
    return input && out_argument_at(call, index)
               ? require_apart(call, out_argument_at(call, index), input)
               : TINFER_OK;
}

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
