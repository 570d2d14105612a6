#include <stdio.h>
#include <wave.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("%s: %d\n", argv[i], wave_size(argv[i]));
    return 0;
}
