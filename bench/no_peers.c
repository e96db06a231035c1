#include "peers.h"

peer_answer ask_peer(peer asked, call made)
{
    (void)asked, (void)made;
    return PEER_ABSENT;
}

contender peer_contender(peer timed, call_list calls)
{
    (void)timed;
    return (contender){.calls = calls};
}
