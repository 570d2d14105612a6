/* Programs: which files the kernel opens to run one, and what sort of work it does. */
#include "tracer.h"
#include <link.h>

#define MOST_INTERPRETERS 5

static const char compilers[] =
    "cc c++ gcc g++ clang clang++ amdclang amdclang++ hipcc hipcc.pl hipcc.bin gfortran flang "
    "flang-new amdflang nvcc";
static const char other_tools[] =
    "cpp cc1 cc1plus as nasm yasm collect2 ld ld.bfd ld.gold ld.lld ld.mold lld llvm-link llvm-as "
    "llvm-dis llvm-mc opt llc clang-offload-bundler ptxas nvlink";
/* Shells and wrappers only lead to the work, and the rest is no slower than its replay. */
static const char utilities[] =
    "sh dash bash env nice xargs [ ar basename cat chmod cmp cp cut dirname echo expr false grep "
    "head install ln mkdir mv printf pwd ranlib readlink realpath rm rmdir sed tail tee test touch "
    "tr true uname wc which";
/* These act on times, on chance or on the machine, or they store the times of files. */
static const char unrepeatable[] =
    "make gmake ninja samu cmake ctest cpack meson scons bazel cargo ccache sccache git date sleep "
    "timeout time shuf mktemp uuidgen nproc getconf df du free ps uptime find ls stat tar cpio zip "
    "gzip jar rsync dpkg-deb dpkg-source dpkg-buildpackage dh fakeroot";

/* Also with a target before the name or a version after it: x86_64-linux-gnu-gcc-14. */
static bool is_named(const char *name, const char *names)
{
    char bare[NAME_MAX + 1];
    snprintf(bare, sizeof bare, "%s", name);
    for (size_t end = strlen(bare); end && !is_among(bare, names) &&
                                    strchr("0123456789.-", bare[end - 1]);)
        bare[--end] = 0;
    for (const char *rest = bare; rest; rest = strchr(rest, '-') ? strchr(rest, '-') + 1 : NULL)
        if (is_among(rest, names))
            return true;
    return false;
}

/* `name` was asked for, `file` is behind it, and `binary` is what runs: a script's interpreter. */
enum role role_of(const char *name, const struct node *file, const struct node *binary)
{
    if (is_among(name, unrepeatable) || is_among(binary->name, unrepeatable))
        return UNREPEATABLE;
    if (file->fixed && (is_named(name, compilers) || is_named(name, other_tools)))
        return TOOLCHAIN;
    bool utility = is_among(binary->name, utilities) || is_among(name, utilities);
    return utility && binary->fixed ? UTILITY : GENERATOR;
}

/* Whether it only prepares the command line of another compiler. */
bool is_wrapper(const struct command *command)
{
    return is_named(base_name(command->program), "hipcc hipcc.pl hipcc.bin");
}

/* Whether it compiles a source of the project's, rather than a probe of a configure script's. */
bool is_compile(const struct command *command)
{
    const char *cwd = command->cwd->path;
    bool has_source = false;
    if (!is_named(base_name(command->program), compilers) || strstr(cwd, "/CMakeFiles/") ||
        strstr(cwd, "/meson-private"))
        return false;
    EACH_WORD(argument, command->arguments) {
        const char *suffix = strrchr(argument, '.');
        if (starts_with(base_name(argument), "conftest.") || strstr(argument, "/meson-private/"))
            return false;
        has_source |= !strcmp(argument, "-c") ||
                      (*argument != '-' && suffix &&
                       is_among(suffix + 1, "c cc cpp cxx C cu hip cl s S f f90 F F90"));
    }
    return has_source;
}

static void read_elf_interpreter(int fd, const ElfW(Ehdr) *header, char *path, size_t room)
{
    ElfW(Phdr) segments[32];
    ssize_t size = pread(fd, segments, sizeof segments, header->e_phoff);
    if (header->e_phentsize != sizeof *segments)
        return;
    for (int i = 0; i < header->e_phnum && (ssize_t)((i + 1) * sizeof *segments) <= size; i++)
        if (segments[i].p_type == PT_INTERP && pread(fd, path, room - 1, segments[i].p_offset) < 0)
            *path = 0;
}

static void find_interpreter(struct node *node)
{
    union {
        ElfW(Ehdr) elf;
        char line[257];
    } head = {0};
    char path[512] = "";
    int fd = open(node->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    node->script_words = 0;
    if (fd >= 0 && read(fd, &head, sizeof head.line - 1) > 0) {
        char word[2];
        head.line[sizeof head.line - 1] = 0;
        if (starts_with(head.line, ELFMAG)) {
            read_elf_interpreter(fd, &head.elf, path, sizeof path);
        } else if (starts_with(head.line, "#!")) {
            *strchrnul(head.line, '\n') = 0;
            int words = sscanf(head.line + 2, "%255s %1s", path, word);
            node->script_words = words > 0 ? words : 0;
        }
    }
    if (fd >= 0)
        close(fd);
    free(node->interpreter);
    node->interpreter = copy_of(path);
}

/* Note a program and its interpreters, which the kernel opens where no tracer sees it.
 * Returns the binary that will run. */
struct node *note_program(struct task *task, int folder_fd, const char *path, int *script_words)
{
    struct node *binary = NULL;
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++, folder_fd = AT_FDCWD) {
        struct node *node = resolve(task, folder_fd, path, true);
        if (!node || node->state.kind != REGULAR)
            break;
        note(task, node, CHECKED | READ);
        if (binary)
            break;
        if (!node->fixed || !node->interpreter)
            find_interpreter(node);
        *script_words += node->script_words;
        if (!node->script_words)
            binary = node;
        if (!*(path = node->interpreter))
            break;
    }
    return binary;
}
