/* Loaded into every process of a derivation's builds, through /etc/ld.so.preload.
 *
 * It hands compiles to ccache from *inside* the compiler that the build chose. No PATH entry or
 * launcher is there for a build system to see, and a compiler that is missing stays missing.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define TOOLS "/.rocstack/tools"
#define CONTROL "/.rocstack/control"

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Also with a target before the name or a version after it: x86_64-linux-gnu-gcc-14. */
static int is_compiler(const char *name)
{
    static const char *const drivers[] = {"cc", "c++", "gcc", "g++", "clang", "clang++"};
    size_t end = strlen(name);
    while (end && strchr("0123456789.-", name[end - 1]))
        end--;
    size_t start = end;
    while (start && name[start - 1] != '-')
        start--;
    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++)
        if (strlen(drivers[i]) == end - start && !memcmp(drivers[i], name + start, end - start))
            return 1;
    return 0;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++);
    return hash;
}

static void run_through_ccache(const char *compiler, int argc, char **argv)
{
    char folder[4096], name[17], marker[sizeof CONTROL "/compile/" + sizeof name];
    int compiles = 0;
    if (!getcwd(folder, sizeof folder))
        return;
    uint64_t hash = hash_text(hash_text(0xcbf29ce484222325, folder), compiler);
    for (int i = 1; i < argc; i++) {
        hash = hash_text(hash, argv[i]);
        compiles |= !strcmp(argv[i], "-c");
    }
    if (!compiles)
        return;
    snprintf(name, sizeof name, "%016llx", (unsigned long long)hash);
    snprintf(marker, sizeof marker, CONTROL "/compile/%s", name);
    setenv("ROCSTACK_COMPILING", "1", 1);

    /* In the reference, this look-up names the compile in the trace. In a trial, the file is
     * there if that compile looked at anything that has been taken away, even without reading
     * it, as __has_include does. ccache would not notice, so the compiler has to run. */
    if (!access(marker, F_OK))
        return;

    setenv("CCACHE_CONFIGPATH", CONTROL "/ccache.conf", 1);
    setenv("CCACHE_NAMESPACE", name, 1);
    char *command[argc + 5];
    command[0] = TOOLS "/ld.so";
    command[1] = "--library-path";
    command[2] = TOOLS "/lib";
    command[3] = TOOLS "/ccache";
    command[4] = (char *)compiler;
    memcpy(command + 5, argv + 1, argc * sizeof *argv);
    execv(command[0], command);
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
    const char *program = (const char *)getauxval(AT_EXECFN);
    int saved_errno = errno;
    if (!program || argc < 1)
        return;
    if (strcmp(base_name(program), base_name(argv[0]))) {
        /* A script. The kernel opened its interpreter where no tracer can see it. */
        if (argv[0][0] == '/')
            (void)access(argv[0], F_OK);
    } else if (program[0] == '/' && strncmp(program, "/build/", 7) &&
               is_compiler(base_name(program)) && !getenv("ROCSTACK_COMPILING")) {
        run_through_ccache(program, argc, argv);
    }
    errno = saved_errno;
}
