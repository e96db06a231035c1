/* Where a call runs, and whether its tensors may lie where they do. devices.txt has the exceptions
 * that operators make. */
#ifndef TINFER_RULES_TARGETS_DEVICES_H
#define TINFER_RULES_TARGETS_DEVICES_H

#include "rules/kit/call.h"

typedef struct placement {
    tinfer_device results; /* where new tensors go */
    tinfer_device shared;  /* of the tensors; the CPU only if none of them is elsewhere */
    tinfer_device stray_device;
    uint8_t first; /* the first argument on `shared` */
    uint8_t stray; /* an argument that eager PyTorch rejects for its device, or NO_ARGUMENT */
} placement;

/* The arguments have their schema's tags. */
__attribute__((pure)) placement place_call(const tinfer_op *op, const tinfer_value *args);

COLD tinfer_status refuse_stray(rule_call *call, placement placed);

/* Moves the outputs of those returns that the operator leaves on the CPU. */
void place_returns(rule_call *call);

#endif
