/* The report of one step, which trace.py reads. Each item is a letter, a number and a text:
 *
 *   S  the tracer has started          R  it cannot follow the build     W  it may have been seen
 *   F  labels, a path asked for        X  labels, a program that ran
 *   H  microseconds saved, a record    M  the key of a command that ran
 *   N  a new record                    T  why a command left none
 *   D  an input that differs from a record's
 */
#include "tracer.h"
#include <inttypes.h>

static int report_fd = -1;
static struct text waiting;

bool open_report(const char *path)
{
    report_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    return write_all(report_fd, "S0 ", sizeof "S0 ");
}

void flush_report(void)
{
    /* A report with a gap must not pass for a whole one, and an empty one counts as a refusal. */
    if (!write_all(report_fd, waiting.data, waiting.size) && !ftruncate(report_fd, 0))
        report_fd = -1;
    waiting.size = 0;
}

void report(char tag, uint64_t number, const char *text)
{
    append_word(&waiting, "%c%" PRIx64 " %s", tag, number, text);
    if (waiting.size > 1 << 14)
        flush_report();
}

/* A signal handler may call this. */
void refuse(const char *reason)
{
    write_all(report_fd, "R0 ", 3);
    write_all(report_fd, reason, strlen(reason) + 1);
}

static bool may_be_packaged(const char *path)
{
    static const char *const own[] = {"/build", "/tmp", "/proc", "/dev", "/sys", OWN};
    for (size_t i = 0; i < COUNT(own); i++)
        if (is_within(path, own[i]))
            return false;
    return true;
}

void report_path(struct node *node, uint64_t labels, bool executed)
{
    if (executed && (labels & ~(uint64_t)COMPILE_LABEL & ~node->program_labels))
        report('X', node->program_labels |= labels, node->path);
    if (!executed && (!node->reported || (labels & ~node->labels))) {
        node->reported = true;
        node->labels |= labels;
        if (may_be_packaged(node->path))
            report('F', node->labels, node->path);
    }
}
