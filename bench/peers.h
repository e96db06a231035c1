/* The contenders that need libtorch. no_peers.c stands in without it. */
#ifndef TINFER_BENCH_PEERS_H
#define TINFER_BENCH_PEERS_H

#include <tinfer/tinfer.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "measure.h"

typedef enum peer {
    BOXED_META,
    DIRECT_META,     /* at::meta::NAME */
    LAZY_SHAPE,      /* torch::lazy::compute_shape_NAME */
    META_TENSORIMPL, /* from IValues, through meta inputs and a boxed call, to a TensorImpl */
    OUR_TENSORIMPL,  /* the same through the adapter */
    OUR_FALLBACK
} peer;

typedef enum peer_answer { PEER_AGREES, PEER_DIFFERS, PEER_FAILS, PEER_ABSENT } peer_answer;

/* Whether the peer gives the dtypes and sizes that the rules do. */
peer_answer ask_peer(peer asked, call made);

/* Prepares the inputs, which last as long as the program. A call that fails is timed failing. */
contender peer_contender(peer timed, call_list calls);

#ifdef __cplusplus
}
#endif

#endif
