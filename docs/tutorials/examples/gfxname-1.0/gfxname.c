/* Prints the architecture of a GPU target. */
#include <stdio.h>
#include <string.h>

static char table[] = {
#include "names.inc"
    , 0};

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    size_t length = strlen(argv[1]);
    for (char *row = strtok(table, "\n"); row; row = strtok(NULL, "\n"))
        if (strncmp(row, argv[1], length) == 0 && row[length] == ' ')
            return puts(row + length + 1) < 0;
    return 1;
}
