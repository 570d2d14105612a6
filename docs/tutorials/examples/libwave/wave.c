#include <stdio.h>
#include <string.h>

#include "wave.h"

static const char table[] = {
#include "targets.inc"
    , 0};

int wave_size(const char *target)
{
    char name[16];
    int size, length;

    for (const char *row = table; sscanf(row, "%15s %d%n", name, &size, &length) == 2; row += length)
        if (strcmp(name, target) == 0)
            return size;
    return 0;
}
