/* A row's conditions, weighed for a call that has symbols. Each test that reads a symbolic size
 * asks about it, and so leaves a record. */
#ifndef TINFER_RULES_TARGETS_SIZE_QUESTIONS_H
#define TINFER_RULES_TARGETS_SIZE_QUESTIONS_H

#include "rules/kit/call.h"
#include "rules/targets/conditions.h"

/* Gives the first condition that holds, or null. It declines where the row's typing rule, which
 * takes symbols for distinct sizes above 1, has gone by a case that is not the call's. */
tinfer_status weigh_with_symbols(rule_call *call, const condition **held);

/* The rest is for the generated aten_size_question. Its values are those of a subject, or these. */
enum { READS_NO_SYMBOL = 0, NOT_ASKED = 3 };

/* A measure is compared with a number, but only where `asks` is set. */
typedef struct size_question {
    rule_call *call;
    bool asks, is_less;
    double number;
} size_question;

unsigned aten_size_question(unsigned subject, rule_call *call, bool asks);

/* As the measures and tests of dtype_vocabulary.h. */
unsigned ask_value(size_question question, const tinfer_value *value);
unsigned ask_item(size_question question, const tinfer_value *list, double index);
unsigned ask_product(size_question question, const tinfer_value *sizes);
unsigned ask_size(size_question question, const tinfer_value *given, double dim);
unsigned ask_numel(size_question question, const tinfer_value *tensors);
unsigned ask_reduced(size_question question, const tinfer_value *given, const tinfer_value *dims);
unsigned ask_kept(size_question question, const tinfer_value *given, const tinfer_value *dims);
unsigned ask_contiguous(size_question question, const tinfer_value *given);
unsigned ask_same_sizes(size_question question, const tinfer_value *given,
                        const tinfer_value *other);
unsigned ask_ends_in(size_question question, const tinfer_value *given, const tinfer_value *other);
unsigned ask_overflows(size_question question, const tinfer_value *number, tinfer_dtype dtype);

#endif
