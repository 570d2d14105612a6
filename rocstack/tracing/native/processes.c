/* Tasks and processes, and the report of the processes that failed, which processes.py reads.
 * Its items are like those of report.c:
 *
 *   P  a process's id, which starts its items     N  its parent, its end and its status, in turn
 *   X  its program    C  its folder               A  an argument    E  a variable
 *   M  a path that it missed                      R  a file that it read
 */
#include "tracer.h"
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define MOST_PIDS (1 << 22)
#define MOST_PATHS 16384

struct path_use {
    struct node *node;
    bool found;
};

/* Only the main thread makes and ends tasks. Their memory stays a task's for good, so any thread
 * can take the lock first and check afterwards whose it is. */
static struct task *_Atomic tasks[MOST_PIDS];
static struct task *spare_tasks;
static struct process *failed[1000];
static int events, failures;

struct task *lock_task(pid_t pid)
{
    struct task *task = pid > 0 && pid < MOST_PIDS ? tasks[pid] : NULL;
    if (!task)
        return NULL;
    pthread_mutex_lock(&task->lock);
    if (tasks[pid] == task)
        return task;
    unlock_task(task);
    return NULL;
}

void unlock_task(struct task *task)
{
    pthread_mutex_unlock(&task->lock);
}

/* It comes locked. */
struct task *new_task(pid_t pid)
{
    const size_t start = sizeof(mutex);
    struct task *task = spare_tasks ? spare_tasks : allocate(sizeof *task);
    spare_tasks = task->next_spare;
    pthread_mutex_lock(&task->lock);
    memset((char *)task + start, 0, sizeof *task - start);
    task->pid = pid;
    return tasks[pid] = task;
}

/* Also true for a process that is gone. */
bool shares_unit(const struct task *task, pid_t pid)
{
    const struct task *other = pid > 0 && pid < MOST_PIDS ? tasks[pid] : NULL;
    return other ? other->unit == task->unit : pid > 0;
}

void adopt(struct task *child, const struct task *parent, int event)
{
    struct process *process = parent ? parent->process : NULL;
    if (event != PTRACE_EVENT_CLONE || syscall(SYS_tgkill, process->pid, child->pid, 0)) {
        process = allocate(sizeof *process);
        process->pid = child->pid;
        process->id = ++events;
        process->parent = parent ? parent->process->id : 0;
        process->borrows_memory = event == PTRACE_EVENT_VFORK;
        enrol(process, parent ? parent->process : NULL);
    }
    (child->process = process)->tasks++;
    if (!parent)
        return;
    child->labels = parent->labels;
    child->loader = parent->loader;
    child->in_job = parent->in_job;
    child->in_toolchain = parent->in_toolchain;
    child->is_unusual = parent->is_unusual;
    child->unit = parent->unit;
    for (struct unit *unit = child->unit; unit; unit = unit->outer)
        unit->tasks++;
}

static void free_process(struct process *process)
{
    if (!process)
        return;
    drop_command(process->command);
    release(&process->paths);
    free(process);
}

static void end_process(struct process *process, int status, int64_t microseconds)
{
    process->ended = ++events;
    process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    bool was_ended_by_us = process->admitted && process->admitted->course == ENDING;
    dismiss(process, process->status, microseconds);
    if (status && !was_ended_by_us) {
        struct process **place = &failed[failures++ % COUNT(failed)];
        free_process(*place);
        *place = process;
    } else {
        free_process(process);
    }
}

/* It unlocks the task. */
void end_task(struct task *task, int status, int64_t microseconds)
{
    struct process *process = task->process;
    /* Processes end each other with these two. Any other signal may come from outside. */
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE && WTERMSIG(status) != SIGTERM)
        obstruct(task, "has a process that is killed");
    close_units(task, status, microseconds);
    leave_units(task);
    drop_command(task->next_command);
    tasks[task->pid] = NULL;
    task->next_spare = spare_tasks;
    unlock_task(spare_tasks = task);
    if (!--process->tasks)
        end_process(process, status, microseconds);
}

void note_for_process(struct task *task, struct node *node, bool found)
{
    struct process *process = task->process;
    struct text *paths = &process->paths;
    struct path_use use = {node, found};
    pthread_mutex_lock(&process->lock);
    if (paths->size == MOST_PATHS * sizeof use) {
        paths->size /= 2;
        memmove(paths->data, paths->data + paths->size, paths->size);
    }
    append(paths, &use, sizeof use);
    pthread_mutex_unlock(&process->lock);
}

/* The process may be about to fail, and this is the last chance to read its command. */
void note_failing(struct task *task)
{
    struct process *process = task->process;
    pthread_mutex_lock(&process->lock);
    if (process->command)
        read_words(process->command, task->pid);
    pthread_mutex_unlock(&process->lock);
}

static void describe(const struct process *process, struct text *items)
{
    const struct command *command = process->command;
    append_word(items, "P%x ", process->id);
    append_word(items, "N%x ", process->parent);
    append_word(items, "N%x ", process->ended);
    append_word(items, "N%x ", process->status);
    if (command) {
        int skipped = 0;
        append_word(items, "X0 %s", command->program);
        append_word(items, "C0 %s", command->cwd ? command->cwd->path : "/");
        EACH_WORD(argument, command->arguments)
            if (skipped++ >= command->script_words)
                append_word(items, "A0 %s", argument);
        EACH_WORD(variable, command->environment)
            append_word(items, "E0 %s", variable);
    }
    EACH(struct path_use, use, process->paths)
        append_word(items, "%c0 %s", use->found ? 'R' : 'M', use->node->path);
}

void report_failures(const char *report_path)
{
    struct text items = {0};
    append_word(&items, "%s-failed", report_path);
    int fd = open(items.data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    for (size_t i = 0; i < COUNT(failed) && fd >= 0; i++) {
        const struct process *process = failed[(failures + i) % COUNT(failed)];
        items.size = 0;
        if (process)
            describe(process, &items);
        write_all(fd, items.data, items.size);
    }
}
