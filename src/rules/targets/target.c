#include "rules/targets/target.h"

const typing_table *find_typing_table(int device, int release)
{
    for (const typing_table *each = typing_tables; each < typing_tables + typing_table_count;
         each++)
        if (each->device == device && each->first <= release && release <= each->last)
            return each;
    return NULL;
}

bool aim_at_device(target *aimed, int device)
{
    const typing_table *table = find_typing_table(device, aimed->release);

    if (table) {
        aimed->device = (uint8_t)device;
        aimed->table = (table_set)(1U << (table - typing_tables));
    }
    return table;
}

const char *tinfer_known_target(size_t index)
{
    for (size_t i = 0; i < typing_table_count; i++)
        if (typing_tables[i].probed && !index--)
            return typing_tables[i].name;
    return NULL;
}
