#ifndef TINFER_TYPES_STATUS_H
#define TINFER_TYPES_STATUS_H

#include <tinfer/status.h>

/* Fills `error`, which may be null, and gives TINFER_NO_MEMORY. */
tinfer_status out_of_memory(tinfer_error *error);

#endif
