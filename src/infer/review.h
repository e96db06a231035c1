/* A call with symbols may fail for how its rule took them, and be valid all the same: kernels skip
 * some checks for sizes of 0 or 1, and a guess may be wrong. Its failure is looked at again here.
 */
#ifndef TINFER_INFER_REVIEW_H
#define TINFER_INFER_REVIEW_H

#include "infer/general.h"

/* Gives an answer for hints of 0 and 1, the error that the hinted numbers get, or a decline where
 * the error is in doubt. The facts from `first_fact` on are the call's. */
COLD tinfer_status review_failure(general_call *general, const request *asked, size_t first_fact,
                                  tinfer_status status);

#endif
