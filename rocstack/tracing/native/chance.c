/* Whether a step may give another result in each run. CMake, make and the toolchain do not, unless
 * the project asks them to. Any other program may, and the first one is reported. */
#include "tracer.h"

static const char steady[] =
    "make gmake ninja uname pkg-config pkgconf ar ranlib nm objcopy objdump readelf strip llvm-ar "
    "llvm-ranlib clang-scan-deps dpkg chmod cp ln mkdir mv rm touch true";

static atomic_bool is_reported;

static void report_chance(const char *source)
{
    if (!atomic_exchange(&is_reported, true))
        report('G', 0, source);
}

/* Commands in a row, with no expansion, pipe, redirection or job in the background. */
static bool is_plain_list(const char *line)
{
    for (; *(line += strcspn(line, "$`|<>&")); line += 2)
        if (!starts_with(line, "&&"))
            return false;
    return true;
}

static bool is_steady(struct command *command, pid_t pid)
{
    const char *name = base_name(command->program), *before = "";
    bool is_shell = !strcmp(name, "sh");
    if (!is_shell && strcmp(name, "cmake"))
        return is_named(name, steady);
    read_arguments(command, pid);
    EACH_WORD(argument, command->arguments) {
        if (is_shell && !strcmp(before, "-c"))
            return is_plain_list(argument) || !strcmp(argument, "exec \"$@\"");
        /* The project's scripts may run side by side, and write one file. */
        if (!strcmp(before, "-P") && !strstr(argument, "CMakeFiles/"))
            return false;
        before = argument;
    }
    return !is_shell;
}

void watch_program(struct task *task)
{
    struct command *command = task->process->command;
    if (is_reported)
        return;
    bool is_packaged = *command->program == '/' && may_be_packaged(command->program);
    task->in_toolchain |= command->role == TOOLCHAIN || (is_packaged && is_hip_script(command));
    bool is_part = task->in_toolchain && (is_packaged || command->role == TOOLCHAIN);
    if (!is_part && !(is_packaged && is_steady(command, task->pid)))
        report_chance(command->program);
}

void watch_reading(const struct node *file)
{
    struct text code = {0};
    if (is_reported || may_be_packaged(file->path) ||
        !(ends_with(file->name, ".cmake") || !strcmp(file->name, "CMakeLists.txt")))
        return;
    if (read_file(file->path, &code) && code.size &&
        (memmem(code.data, code.size, "RANDOM", 6) || memmem(code.data, code.size, "urandom", 7)))
        report_chance(file->path);
    release(&code);
}
