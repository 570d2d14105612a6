/* The report of one step, which trace.py reads. Each item is a letter, a number and a text:
 *
 *   S  the tracer has started          R  it cannot follow the build     W  it may have been seen
 *   F  labels, a path asked for        X  labels, a program that ran
 *   H  microseconds saved, a record    M  the key of a command that ran
 *   N  a new record                    T  why a command left none
 *   D  an input that differs           C  a file of the build's that a compile has read
 *   U  the machine allows no tracing   Y  the tracer's CPU time, and Z the serial part of it
 *   G  a program or a file through which chance may have had a say
 *   O  the length of a program's path; that path, and then the path of a file that it made
 */
#include "tracer.h"
#include <inttypes.h>

static int report_fd = -1;
static struct text waiting;
static mutex lock = PTHREAD_MUTEX_INITIALIZER;

bool open_report(const char *path)
{
    report_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_APPEND, 0644);
    return write_all(report_fd, "S0 ", sizeof "S0 ");
}

static void write_waiting(void)
{
    /* A report with a gap must not pass for a whole one, and an empty one counts as a refusal. */
    if (!write_all(report_fd, waiting.data, waiting.size) && !ftruncate(report_fd, 0))
        report_fd = -1;
    waiting.size = 0;
}

void flush_report(void)
{
    lock_shared(&lock);
    write_waiting();
    unlock_shared(&lock);
}

void report(char tag, uint64_t number, const char *text)
{
    lock_shared(&lock);
    append_word(&waiting, "%c%" PRIx64 " %s", tag, number, text);
    if (waiting.size > 1 << 14)
        write_waiting();
    unlock_shared(&lock);
}

/* A signal handler may call this. */
void refuse(const char *reason)
{
    char item[128] = "R0 ";
    write_all(report_fd, item, strlen(strncat(item, reason, 120)) + 1);
}

bool may_be_packaged(const char *path)
{
    static const char *const own[] = {"/build", "/tmp", "/var/tmp", "/proc", "/dev", "/sys", OWN};
    for (size_t i = 0; i < COUNT(own); i++)
        if (is_within(path, own[i]))
            return false;
    return true;
}

/* Whether the labels are news. Reading first keeps the cores from fighting over the node. */
static bool add_labels(_Atomic uint64_t *known, uint64_t labels)
{
    return labels & ~*known && labels & ~atomic_fetch_or(known, labels);
}

static bool is_first(atomic_bool *done)
{
    return !*done && !atomic_exchange(done, true);
}

void report_made(const struct task *task, const struct node *node)
{
    const struct command *command = task->process->command;
    char both[2 * PATH_MAX];
    if (!command || task->in_toolchain || !is_within(node->path, "/build"))
        return;
    snprintf(both, sizeof both, "%s%s", command->program, node->path);
    report('O', strlen(command->program), both);
}

void report_use(struct node *node, uint64_t labels, unsigned uses)
{
    if (uses & EXECUTED && add_labels(&node->program_labels, labels & ~(uint64_t)COMPILE_LABEL))
        report('X', labels, node->path);
    if (uses & READ)
        watch_reading(node);
    labels |= uses & COMPILED ? COMPILE_LABEL : 0;
    if (uses & ASKED && (is_first(&node->reported) + add_labels(&node->labels, labels)) &&
        may_be_packaged(node->path))
        report('F', labels, node->path);
    if (uses & READ && uses & COMPILED && is_first(&node->compiled) &&
        is_within(node->path, "/build"))
        report('C', 0, node->path);
}
