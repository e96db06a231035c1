#include "rules/targets/target.h"

const char *tinfer_version(void)
{
    return TINFER_VERSION;
}

const char *tinfer_torch_version(void)
{
    return default_torch_version;
}
