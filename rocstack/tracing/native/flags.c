/* Compiles that differ only in flags for the preprocessor. So far, no two are taken for such. */
#include "tracer.h"

bool family_arguments(const struct command *command, struct text *arguments)
{
    (void)command, (void)arguments;
    return false;
}

bool preprocesses_alike(const char *program, char **arguments, const struct record *record,
                        const struct text *blobs)
{
    (void)program, (void)arguments, (void)record, (void)blobs;
    return false;
}
