#include "rules/targets/target.h"

const typing_table *find_typing_table(device_type device, int release)
{
    for (const typing_table *each = typing_tables; each < typing_tables + typing_table_count;
         each++)
        if (each->device == device && each->first <= release && release <= each->last)
            return each;
    return NULL;
}

const char *tinfer_known_target(size_t index)
{
    for (size_t i = 0; i < typing_table_count; i++)
        if (typing_tables[i].probed && !index--)
            return typing_tables[i].name;
    return NULL;
}
