/* CMake gives each probe a folder and a target with random names. Records hold neither: they have
 * stand-ins of the same length, in paths and in contents alike. */
#include "tracer.h"

static const struct probe stand_in = {"TryCompile-\1\1\1\1\1\1", "cmTC_\1\1\1\1\1"};

void find_probe(struct probe *probe, const char *cwd, struct text arguments)
{
    const char *name = base_name(cwd);
    if (starts_with(name, "TryCompile-") && strlen(name) == strlen(stand_in.folder))
        strcpy(probe->folder, name);
    else if (strcmp(name, "CMakeTmp")) /* The one folder of all probes before CMake 3.25. */
        return;
    EACH_WORD(argument, arguments) {
        const char *target = strstr(argument, "cmTC_");
        if (target && strspn(target + strlen("cmTC_"), "0123456789abcdef") == 5)
            memcpy(probe->target, target, sizeof probe->target - 1);
    }
}

bool is_probe(const struct probe *probe)
{
    return *probe->folder || *probe->target;
}

static void replace(char *data, size_t size, const char *from, const char *to)
{
    size_t length = strlen(from);
    if (!size || !length || !*to)
        return;
    for (char *at = data; (at = memmem(at, data + size - at, from, length)); at += length)
        memcpy(at, to, length);
}

void anonymise(const struct probe *probe, char *data, size_t size)
{
    replace(data, size, probe->folder, stand_in.folder);
    replace(data, size, probe->target, stand_in.target);
}

void personalise(const struct probe *probe, char *data, size_t size)
{
    replace(data, size, stand_in.folder, probe->folder);
    replace(data, size, stand_in.target, probe->target);
}
