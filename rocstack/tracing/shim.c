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

/* ccache knows no OpenCL, in which ROCm's device libraries are written. It is told that the
 * file is C, and the compiler that it starts is told the truth again. */
static int swap_language(int argc, char **argv, const char *from, char *to)
{
    int swapped = 0;
    for (int i = 2; i < argc; i++)
        if (!strcmp(argv[i - 1], "-x") && !strcmp(argv[i], from)) {
            argv[i] = to;
            swapped = 1;
        }
    return swapped;
}

static void run_through_ccache(const char *compiler, int argc, char **argv)
{
    char folder[4096], name[17], marker[sizeof CONTROL "/compile/" + sizeof name];
    int compiles = 0, lists_headers = 0;
    if (!getcwd(folder, sizeof folder))
        return;
    uint64_t hash = hash_text(hash_text(0xcbf29ce484222325, folder), compiler);
    for (int i = 1; i < argc; i++) {
        hash = hash_text(hash, argv[i]);
        compiles |= !strcmp(argv[i], "-c");
        lists_headers |= !strncmp(argv[i], "-M", 2);
        /* ccache would not look into the bitcode that these options link in. */
        if (!strncmp(argv[i], "-mlink-", 7))
            return;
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
    char *command[argc + 8], headers[64];
    command[0] = TOOLS "/ld.so";
    command[1] = "--library-path";
    command[2] = TOOLS "/lib";
    command[3] = TOOLS "/ccache";
    command[4] = (char *)compiler;
    memcpy(command + 5, argv + 1, argc * sizeof *argv);
    if (swap_language(argc, command + 4, "cl", "c")) {
        setenv("ROCSTACK_COMPILING", "cl", 1);
        /* A list of headers spares ccache a second run of the preprocessor. */
        snprintf(headers, sizeof headers, "/tmp/.rocstack-%s.d", name);
        if (!lists_headers)
            memcpy(command + argc + 4, (char *[]){"-MD", "-MF", headers, NULL}, 4 * sizeof *argv);
    }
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
               is_compiler(base_name(program))) {
        const char *compiling = getenv("ROCSTACK_COMPILING");
        if (!compiling)
            run_through_ccache(program, argc, argv);
        else if (!strcmp(compiling, "cl"))
            swap_language(argc, argv, "c", "cl");
    }
    errno = saved_errno;
}
