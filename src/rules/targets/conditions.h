/* The calls that the real kernels reject, or for which a row has no answer, by their dtypes. */
#ifndef TINFER_RULES_TARGETS_CONDITIONS_H
#define TINFER_RULES_TARGETS_CONDITIONS_H

#include "rules/kit/row.h"

/* A test passes when its subject's value shares a bit with its set. A subject that is a dtype rule
 * gives a bit for each dtype, and any other gives 1 for false and 2 for true. Thousands of
 * conditions have only hundreds of subjects, so these alone are code. */
typedef struct condition_test {
    uint16_t subject; /* 0 ends a condition's tests */
    uint16_t set;     /* in aten_condition_sets */
} condition_test;

/* A message is what fills its holes, and then the places of its pattern's pieces in
 * aten_condition_pieces. Each run ends with 0. A hole takes a subject's value, or one of these. */
enum { HOLE_DEVICE = 0x7fff, HOLE_SET = 0x8000 /* and the place in aten_condition_sets */ };

typedef struct condition {
    uint32_t text;        /* in aten_condition_texts */
    uint32_t message;     /* in aten_condition_messages */
    uint32_t tests : 23;  /* in aten_condition_tests */
    uint32_t is_late : 1; /* the kernel finds it only once it has been dispatched on a dtype */
    uint32_t status : 4;
    uint32_t exception : 4;
} condition;

/* Generated from the typing tables. A row has a run of places in aten_conditions, and then one of
 * the subjects by which its dtypes depend on sizes. Each ends with 0. */
extern const uint16_t aten_condition_runs[];
extern const condition aten_conditions[];
extern const condition_test aten_condition_tests[];
extern const uint64_t aten_condition_sets[];
extern const uint16_t aten_condition_messages[];
extern const char aten_condition_pieces[];
extern const char aten_condition_texts[];
uint64_t aten_condition_subject(unsigned subject, const tinfer_value *args,
                                tinfer_dtype default_dtype);

/* The first of the row's conditions that holds, or null. The arguments have their schema's tags. */
const condition *condition_that_holds(const tinfer_op *op, const tinfer_value *args,
                                      tinfer_dtype default_dtype);

/* The class of the exception that the kernel raises, where `held` is the first that holds. */
tinfer_exception exception_under(const condition *held, const tinfer_op *op,
                                 const tinfer_value *args, tinfer_dtype default_dtype);

#endif
