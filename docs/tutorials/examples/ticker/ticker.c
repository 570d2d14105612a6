#include <stdio.h>

int tick(void);

int main(void)
{
    return printf("%d\n", tick()) < 0;
}
