/* A call on its way through the engine's general path. */
#ifndef TINFER_INFER_GENERAL_H
#define TINFER_INFER_GENERAL_H

#include "infer/request.h"
#include "rules/targets/target.h"

typedef struct general_call {
    rule_call call;
    tinfer_context *context;
    const tinfer_value *bound;
    unsigned has;
    bool has_dtypes;
    tinfer_source source;
    tinfer_device without_table; /* the call's device, if it has no table; else the CPU */
    target chosen;               /* where the tensors chose another table than the context's */
} general_call;

/* Binds and answers `general->call`, which has begun, of any operator but ONNX's. */
tinfer_status answer_aten(general_call *general, const request *asked);

#endif
