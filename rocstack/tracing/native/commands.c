/* The start of a program: its process gets its labels, and perhaps a unit, a replay, or a wait
 * for the pool. What takes time is left to a worker, while the process stays stopped. */
#include "tracer.h"

struct command *hold_command(struct command *command)
{
    command->holders++;
    return command;
}

void drop_command(struct command *command)
{
    if (!command || --command->holders)
        return;
    release(&command->arguments);
    release(&command->environment);
    release(&command->descriptors);
    free(command->program);
    free(command);
}

void read_arguments(struct command *command, pid_t pid)
{
    if (!command->arguments.data)
        read_file(proc_path(pid, "cmdline", -1), &command->arguments);
}

void read_words(struct command *command, pid_t pid)
{
    read_arguments(command, pid);
    if (!command->environment.data)
        read_file(proc_path(pid, "environ", -1), &command->environment);
}

/* The task is about to call execve, which may fail. */
void on_execute(struct task *task, int folder_fd, const char *path)
{
    int words = 0;
    drop_command(task->next_command);
    task->next_command = NULL;
    struct node *binary = note_program(task, folder_fd, path, &words);
    if (!binary)
        return;
    struct command *command = task->next_command = hold_command(allocate(sizeof *command));
    command->by_descriptor = folder_fd != AT_FDCWD && *path != '/';
    struct node *file = command->by_descriptor ? resolve(task, folder_fd, path, true).node : NULL;
    command->program = copy_of(file ? file->path : path);
    command->binary = binary;
    command->script_words = words;
    command->cwd = node_of_descriptor(task->pid, AT_FDCWD);
    command->role = is_packaged_tool(command) ? TOOLCHAIN : OTHER;
}

static void note_start(struct task *task)
{
    const struct command *command = task->process->command;
    char path[2 * PATH_MAX];
    const char *name = command->program + (starts_with(command->program, "./") ? 2 : 0);
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : command->cwd->path, name);
    note_name(task, node_at(path), EXECUTED);
    if (!is_recording(task))
        return;
    const char *obstacle = obstacle_within(task->unit->command, command);
    if (obstacle)
        obstruct_tool(task, obstacle);
    if (asks_the_processor(command))
        note_fact(task, "", "processor");
}

/* What the first program of a unit has used before the unit was there. */
static void note_inheritance(struct task *task)
{
    const struct command *command = task->process->command;
    int words = 0;
    note_program(task, AT_FDCWD, command->program, &words);
    descend_to(task, command->cwd);
    EACH(struct descriptor, descriptor, command->descriptors) {
        struct node *file =
            descriptor->use == READ_TO_END ? node_of_descriptor(task->pid, descriptor->fd) : NULL;
        if (file)
            note(task, descend_to(task, file), CHECKED | READ);
    }
}

static bool may_open_unit(const struct task *task)
{
    const struct command *command = task->process->command;
    if (blind || !(policy.records || policy.replays) || command->role == OTHER ||
        command->by_descriptor || task->is_unusual || phase_started_by(command->program))
        return false;
    return !task->unit || (task->unit->command->role == PURE && command->role == TOOLCHAIN);
}

/* False if the process is to stay stopped. */
static bool let_run(struct task *task)
{
    const struct unit *unit = task->unit;
    if (is_recording(task))
        prepare_start(task, unit->command->role == TOOLCHAIN && !unit->obstacle);
    return !task->asks || !ask(task);
}

static void after_preparing(uintptr_t pid)
{
    struct task *task = lock_task(pid);
    if (task && task->is_prepared) {
        const struct unit *unit = task->unit;
        bool is_new = unit && unit->command == task->process->command;
        task->is_prepared = false;
        if (is_new && unit->candidate && become_helper(task))
            task->stage = BECOMING_HELPER;
        if ((task->stage == BECOMING_HELPER || let_run(task)) && !stop_for_restart(task, false))
            resume(pid, 0);
    }
    if (task)
        unlock_task(task);
}

static void prepare(uintptr_t pid)
{
    struct task *task = lock_task(pid);
    if (!task)
        return;
    struct command *command = task->process->command;
    struct unit *unit = NULL;
    read_words(command, pid);
    bool is_known = read_descriptors(pid, &command->descriptors);
    if (may_open_unit(task)) {
        if (command->role == TOOLCHAIN)
            find_probe(&command->probe, command->cwd->path, command->arguments);
        unit = new_unit(task);
        const char *obstacle = is_known ? make_key(unit) : "cannot be examined";
        if (obstacle)
            report('T', 0, obstacle), drop_unit(unit), unit = NULL;
        else
            open_unit(task, unit);
    }
    task->labels |= is_compile(command) ? COMPILE_LABEL : 0;
    note_inheritance(task);
    note_start(task);
    if (unit)
        unit->candidate = find_record(unit);
    task->is_prepared = true;
    unlock_task(task);
    in_main(after_preparing, pid);
}

/* False if the process is to stay stopped. */
bool on_exec(struct task *task)
{
    struct process *process = task->process;
    struct command *command = task->next_command;
    enum stage stage = task->stage;
    process->borrows_memory = false;
    task->stage = stage == BECOMING_HELPER ? CHECKING
                  : stage == BECOMING_CLEANER ? CLEANING
                                              : RUNNING;
    if (task->stage == CLEANING)
        brief_cleaner(task);
    if (task->stage != RUNNING)
        return true;
    task->next_command = NULL;
    task->loader = task->uses_numa = 0;
    drop_command(process->command);
    process->command = command;
    if (!command || !command->cwd) {
        obstruct(task, "runs a program that cannot be examined");
        report('G', 0, "a program that cannot be examined");
        return true;
    }
    /* A helper that cannot replay runs the command after all, in the unit that is already open. */
    if (stage == CHECKING)
        restart_unit(task->unit);
    watch_program(task);
    uint64_t phase = phase_started_by(command->program);
    task->labels |= phase;
    if (phase)
        obstruct(task, "starts a phase of the build");
    if (policy.has_pure || is_recording(task) || (admits && task->in_job))
        read_arguments(command, task->pid);
    if (policy.has_pure && is_pure(command))
        command->role = PURE;
    task->asks = has_to_ask(task);
    bool is_nested = task->unit && task->unit->command->role == TOOLCHAIN && stage != CHECKING;
    if (task->asks || may_open_unit(task) || stage == CHECKING || phase ||
        (!is_nested && may_be_compile(command))) {
        in_worker(prepare, task->pid, true);
        return false;
    }
    note_start(task);
    return let_run(task);
}
