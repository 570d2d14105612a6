/* Ending a compiler for its memory and running it again, unseen by the build tool.
 *
 * Its first process is stopped, and all the others are killed. The first then runs this same
 * program as a cleaner, which undoes what the command has done and starts it anew. */
#include "tracer.h"
#include <dirent.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static bool holds(struct text nodes, const struct node *node)
{
    EACH(const struct node *, item, nodes)
        if (*item == node)
            return true;
    return false;
}

/* A process that is being ended must not get that far. */
static void do_irreversible(struct task *task, struct admitted *tool)
{
    if (tool->course == ENDING && task->process->pid != tool->top)
        kill(task->process->pid, SIGKILL);
    else
        tool->irreversible = true;
}

/* `change` is NONE for a file that is read. An old output may be lost: it is made anew. */
void note_for_restart(struct task *task, struct sight sight, int change)
{
    struct admitted *tool = admitted_tool(task);
    if (!tool || sight.node->fixed)
        return;
    pthread_mutex_lock(&tool->lock);
    bool is_new = sight.state.kind == ABSENT;
    if (change == NONE)
        append(&tool->read, &sight.node, sizeof sight.node);
    else if (!holds(tool->made, sight.node)) {
        /* Other commands may append to the same file. */
        if (change == APPEND || (!is_new && (change >= MOVE_AWAY || holds(tool->read, sight.node))))
            do_irreversible(task, tool);
        else if (is_new || change == REPLACE || change == MOVE_HERE)
            append(&tool->made, &sight.node, sizeof sight.node);
    }
    pthread_mutex_unlock(&tool->lock);
}

/* A warning may be printed twice. */
void note_write_for_restart(struct task *task, int fd, const struct stat *target)
{
    struct admitted *tool = admitted_tool(task);
    if (!tool || fd == STDERR_FILENO)
        return;
    EACH(struct descriptor, inherited, tool->command->descriptors)
        if (inherited->use != EMPTY && inherited->device == target->st_dev &&
            inherited->inode == target->st_ino) {
            pthread_mutex_lock(&tool->lock);
            do_irreversible(task, tool);
            pthread_mutex_unlock(&tool->lock);
        }
}

static bool has_descriptors_as_before(const struct admitted *tool)
{
    struct stat status;
    EACH(struct descriptor, inherited, tool->command->descriptors)
        if (inherited->use == INPUT || inherited->use == UNUSUAL ||
            stat(proc_path(tool->top, "fd", inherited->fd), &status) ||
            status.st_dev != inherited->device || status.st_ino != inherited->inode)
            return false;
    return true;
}

void begin_restart(struct admitted *tool)
{
    if (tool->course != GOING_ON)
        return;
#ifdef __x86_64__
    if (tool->is_tool && !tool->held && !blind && !tool->command->by_descriptor) {
        tool->course = STOPPING;
        ptrace(PTRACE_INTERRUPT, tool->top, 0, 0);
        return;
    }
#endif
    tell_pool('X', tool->id);
}

/* The task is about to go on. True if it stays stopped, for its command to be ended. */
bool stop_for_restart(struct task *task, bool interrupted)
{
    struct admitted *tool = admitted_tool(task);
    if (!tool || tool->course != STOPPING || tool->top != task->pid)
        return false;
    if (!interrupted) {
        /* Any other stop takes the place of the one that was asked for. */
        ptrace(PTRACE_INTERRUPT, task->pid, 0, 0);
        return false;
    }
    bool can = task->stage == RUNNING && has_descriptors_as_before(tool);
    pthread_mutex_lock(&tool->lock);
    tool->course = can && !tool->irreversible ? ENDING : GOING_ON;
    pthread_mutex_unlock(&tool->lock);
    if (tool->course == GOING_ON)
        return tell_pool('X', tool->id), false;
    obstruct(task, "is ended for its memory");
    task->stage = BECOMING_CLEANER;
    continue_restart(tool);
    return true;
}

void continue_restart(struct admitted *tool)
{
    struct text words = {0};
    if (kill_all_but_top(tool))
        return;
    append_word(&words, SELF);
    append_word(&words, "--again");
    append_word(&words, REPORTS "/again-%d", tool->top);
    tool->course = STARTING_AGAIN;
    if (!run_instead(tool->top, words, false))
        kill(tool->top, SIGKILL);
    resume(tool->top, 0);
    release(&words);
}

/* The cleaner's orders are words, each of which starts with a letter. */
void brief_cleaner(struct task *task)
{
    struct admitted *tool = admitted_tool(task);
    const struct command *command = tool->command;
    struct text orders = {0};
    char path[64];
    int skipped = 0;
    close_units(task, 1, 0);
    append_word(&orders, "X%s", command->program);
    append_word(&orders, "C%s", command->cwd->path);
    EACH_WORD(argument, command->arguments)
        if (skipped++ >= command->script_words)
            append_word(&orders, "A%s", argument);
    EACH_WORD(variable, command->environment)
        append_word(&orders, "E%s", variable);
    EACH(struct descriptor, inherited, command->descriptors)
        append_word(&orders, "D%d", inherited->fd);
    for (size_t i = tool->made.size / sizeof(struct node *); i--;) {
        struct node *node = ((struct node **)tool->made.data)[i];
        node->unsettled = true;
        node->changes++;
        append_word(&orders, "R%s", node->path);
    }
    tool->made.size = tool->read.size = 0;
    snprintf(path, sizeof path, REPORTS "/again-%d", task->pid);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);
    if (fd < 0 || !write_all(fd, orders.data, orders.size))
        kill(task->pid, SIGKILL);
    if (fd >= 0)
        close(fd);
    release(&orders);
}

int cleaner_main(const char *path)
{
    struct text orders = {0}, arguments = {0}, variables = {0};
    const char *program = "";
    read_file(path, &orders);
    unlink(path);
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0) {}
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *name; folder && (name = readdir(folder));)
        if (*name->d_name != '.')
            fcntl(atoi(name->d_name), F_SETFD, FD_CLOEXEC);
    EACH_WORD(order, orders) {
        char *text = order + 1;
        if (*order == 'X')
            program = text;
        else if (*order == 'C' && chdir(text))
            program = "";
        else if (*order == 'A' || *order == 'E')
            append(*order == 'A' ? &arguments : &variables, &text, sizeof text);
        else if (*order == 'D')
            fcntl(atoi(text), F_SETFD, 0);
        else if (*order == 'R')
            remove(text);
    }
    append(&arguments, &(char *){NULL}, sizeof(char *));
    append(&variables, &(char *){NULL}, sizeof(char *));
    execve(program, (char **)arguments.data, (char **)variables.data);
    perror("rocstack: cannot run the command again");
    return 127;
}
