/* Programs: which files the kernel opens to run one, and what sort of work it does. */
#include "tracer.h"
#include <link.h>

#define MOST_INTERPRETERS 5

static const char compilers[] =
    "cc c++ gcc g++ clang clang++ amdclang amdclang++ amdllvm gfortran flang flang-new "
    "amdflang nvcc";
static const char other_tools[] =
    "cpp cc1 cc1plus f951 lto1 lto-wrapper as nasm yasm collect2 ld ld.bfd ld.gold ld.lld ld.mold "
    "lld mold llvm-link llvm-as llvm-dis llvm-mc opt llc clang-offload-bundler "
    "clang-offload-packager clang-linker-wrapper llvm-offload-binary cicc cudafe++ fatbinary ptxas "
    "nvlink";
/* A compiler's driver also runs these, to split off debug information. */
static const char driven_tools[] = "objcopy llvm-objcopy";
/* They only prepare the command line of a compiler, and may look for a GPU to do so. */
static const char wrappers[] = "hipcc hipcc.pl hipcc.bin";
static const char shells[] = "sh dash bash";
/* They take next to nothing, or only lead to the work of a job. */
static const char utilities[] =
    "cmake env nice xargs [ ar basename cat chmod cmp cp cut dirname echo expr false grep head "
    "install ln mkdir mv printf pwd ranlib readlink realpath rm rmdir sed tail tee test touch tr "
    "true uname wc which";

/* Also with a target before the name or a version after it: x86_64-linux-gnu-gcc-14. */
bool is_named(const char *name, const char *names)
{
    char bare[NAME_MAX + 1];
    size_t end = strnlen(name, NAME_MAX);
    memcpy(bare, name, end);
    for (bare[end] = 0; end && strchr("0123456789.-", bare[end - 1]) && !is_among(bare, names);)
        bare[--end] = 0;
    const char *last = strrchr(bare, '-');
    bool has_target = last && last != strchr(bare, '-');
    return is_among(bare, names) || (has_target && is_among(last + 1, names));
}

static bool is_tool_name(const char *name)
{
    return is_named(name, compilers) || is_named(name, other_tools);
}

/* By the file that really runs: no script, and no link from a compiler's name to something else. */
bool is_packaged_tool(const struct command *command)
{
    return command->binary->fixed && !command->script_words && is_tool_name(command->binary->name);
}

bool is_named_as_tool(const struct command *command)
{
    return command->role == TOOLCHAIN || is_tool_name(base_name(command->program));
}

bool may_be_compile(const struct command *command)
{
    const char *name = base_name(command->program);
    return is_named(name, compilers) || is_named(name, wrappers);
}

bool is_hip_script(const struct command *command)
{
    const char *name = base_name(command->program);
    return is_named(name, wrappers) || is_among(name, "hipconfig hipconfig.pl");
}

/* Whether it compiles a source of the project's, rather than a probe of a configure script's. */
bool is_compile(const struct command *command)
{
    const char *cwd = command->cwd->path;
    bool has_source = false;
    if (!may_be_compile(command) || strstr(cwd, "/CMakeFiles/") || strstr(cwd, "/meson-private"))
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

/* By its own name, or by that of the script or the module that an interpreter is given. */
bool is_pure(const struct command *command)
{
    const char *name = base_name(command->program);
    if (!is_named(name, "python perl ruby tclsh") && !is_among(name, shells))
        return is_declared_pure(name);
    EACH_WORD(argument, command->arguments)
        if (argument != command->arguments.data && (*argument != '-' || !strcmp(argument, "-c")))
            return is_declared_pure(base_name(argument));
    return false;
}

bool leads_jobs(const struct command *command)
{
    return is_among(base_name(command->program), "make gmake ninja samu");
}

/* Whether the real work of a build tool's job is still to come. */
bool passes_job_on(const struct command *command)
{
    const char *name = base_name(command->program);
    if (!is_among(name, shells))
        return is_among(name, utilities) || is_named(name, wrappers);
    EACH_WORD(argument, command->arguments)
        if (*argument == '-' && argument[1] != '-' && strchr(argument, 'c'))
            return true;
    return false;
}

/* Why the record of the tool `outer` cannot cover a program that runs in it, or NULL. */
const char *obstacle_within(const struct command *outer, const struct command *command)
{
    const char *name = command->binary->name;
    /* nvcc runs each of its parts through a shell. */
    bool is_part = is_named(name, driven_tools) ||
                   (is_named(outer->binary->name, "nvcc") && is_among(name, "dash bash rm"));
    bool is_packaged = command->binary->fixed && !command->script_words;
    if (command->role != TOOLCHAIN && !(is_part && is_packaged))
        return lasting("runs what is no packaged compiler or linker: ", command->program);
    const char *flag = unrepeatable_flag_in(command->arguments.data, command->arguments.size);
    EACH_WORD(variable, command->environment)
        if (!flag && starts_with(variable, "CCC_"))
            flag = unrepeatable_flag_in(variable, strlen(variable));
    return flag ? lasting("has the flag ", flag) : NULL;
}

/* No call shows that a program asks the processor what it can do. These are likely to. */
bool asks_the_processor(const struct command *command)
{
    bool names_it = is_named(command->binary->name, "opt llc llvm-mc");
    EACH_WORD(argument, command->arguments)
        if (strstr(argument, "=native") || !strcmp(argument, "native") ||
            (names_it && ends_with(argument, "-version")))
            return true;
    EACH_WORD(variable, command->environment)
        if (starts_with(variable, "CCC_") && strstr(variable, "native"))
            return true;
    return !command->binary->fixed;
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

/* The number of words that the kernel puts in for a script, as a digit, and then the path. */
static const char *interpreter_of(struct node *node)
{
    union {
        ElfW(Ehdr) elf;
        char line[257];
    } head = {0};
    char path[512] = "", word[2];
    int words = 0;
    if (node->fixed && node->interpreter)
        return node->interpreter;
    int fd = open(node->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, &head, sizeof head.line - 1) > 0) {
        head.line[sizeof head.line - 1] = 0;
        if (starts_with(head.line, ELFMAG)) {
            read_elf_interpreter(fd, &head.elf, path, sizeof path);
        } else if (starts_with(head.line, "#!")) {
            *strchrnul(head.line, '\n') = 0;
            words = sscanf(head.line + 2, "%255s %1s", path, word);
        }
    }
    if (fd >= 0)
        close(fd);
    return node->interpreter = lasting(words == 2 ? "2" : words == 1 ? "1" : "0", path);
}

/* Note a program and its interpreters, which the kernel opens where no tracer sees it.
 * Returns the binary that will run. */
struct node *note_program(struct task *task, int folder_fd, const char *path, int *script_words)
{
    struct node *binary = NULL;
    for (int depth = 0; depth <= MOST_INTERPRETERS && (!depth || *path); depth++) {
        struct sight file = resolve(task, depth ? AT_FDCWD : folder_fd, path, true);
        if (file.state.kind == REGULAR || file.state.kind == ABSENT)
            note_for_process(task, file.node, file.state.kind == REGULAR);
        if (file.state.kind != REGULAR)
            break;
        note(task, file, CHECKED | READ);
        if (binary)
            break;
        const char *interpreter = interpreter_of(file.node);
        *script_words += *interpreter - '0';
        binary = *interpreter == '0' ? file.node : NULL;
        path = interpreter + 1;
    }
    return binary;
}
