/* tracer REPORT PROGRAM ARGUMENT...: run a step and follow all its processes with ptrace.
 * It ends when the step's first process does, with that one's status. */
#include "tracer.h"
#include <dirent.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define OPTIONS                                                                               \
    (PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
     PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)

static struct task *tasks[1024];
static int held_count;

static struct task **place_of(pid_t pid)
{
    struct task **place = &tasks[pid % COUNT(tasks)];
    while (*place && (*place)->pid != pid)
        place = &(*place)->next;
    return place;
}

struct task *find_task(pid_t pid)
{
    return *place_of(pid);
}

static struct task *task_for(pid_t pid)
{
    struct task **place = place_of(pid);
    if (!*place)
        (*place = allocate(sizeof **place))->pid = pid;
    return *place;
}

static void resume(struct task *task, int signal)
{
    ptrace(task->write.pending ? PTRACE_SYSCALL : PTRACE_CONT, task->pid, 0, signal);
}

/* A new task may stop before its parent does, and is then held until we know whose it is. */
static void adopt(struct task *child, const struct task *parent)
{
    child->adopted = true;
    child->labels = parent->labels;
    child->loader = parent->loader;
    child->seeds = parent->seeds;
    child->unit = parent->unit;
    join_units(child);
    if (child->held) {
        child->held = false;
        held_count--;
        resume(child, 0);
    }
}

/* A parent that is killed in the middle of a fork never says so. */
static void adopt_orphans(struct task *ended)
{
    static struct text status;
    for (size_t i = 0; held_count && i < COUNT(tasks); i++)
        for (struct task *task = tasks[i]; task; task = task->next) {
            if (!task->held || !read_file(proc_path(task->pid, "status", -1), &status))
                continue;
            const char *line = strstr(status.data, "\nPPid:");
            pid_t parent = line ? atoi(line + strlen("\nPPid:")) : 0;
            if (parent != getpid() && !find_task(parent)) {
                obstruct(ended, "leaves a process behind");
                adopt(task, ended);
            }
        }
}

static void end_task(struct task *task, int status, const struct rusage *usage)
{
    *place_of(task->pid) = task->next;
    held_count -= task->held;
    adopt_orphans(task);
    leave_units(task, status,
                (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * INT64_C(1000000) +
                    usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
    free(task->next_program);
    free(task);
}

static pid_t pid_in_event(const struct task *task)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task->pid, 0, &message);
    return message;
}

static void on_exec_event(struct task *task)
{
    /* A thread that runs a program takes over the number of its process. */
    struct task *thread = find_task(pid_in_event(task));
    if (thread && thread != task) {
        free(task->next_program);
        task->next_program = thread->next_program;
        task->next_program_by_fd = thread->next_program_by_fd;
        thread->next_program = NULL;
        end_task(thread, 0, &(struct rusage){0});
    }
    task->write.pending = false;
    on_exec(task);
}

static void on_call_stop(struct task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->pid, sizeof info, &info) < 0) {
        if (errno != ESRCH && !blind) {
            refuse("the kernel is older than Linux 5.3");
            go_blind("cannot be traced");
        }
    } else if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
        on_write_done(task, info.exit.rval);
    } else if (info.op == PTRACE_SYSCALL_INFO_SECCOMP) {
        struct call call = {.instruction = info.instruction_pointer,
                            .rule = rule_for(info.seccomp.ret_data, info.seccomp.nr)};
        memcpy(call.arguments, info.seccomp.args, sizeof call.arguments);
        on_call(task, &call);
    }
}

static void on_stop(struct task *task, int signal, int event)
{
    if (!task->adopted) {
        held_count += !task->held;
        task->held = true;
        return;
    }
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        /* Job control: it stays stopped until it gets SIGCONT. */
        ptrace(PTRACE_LISTEN, task->pid, 0, 0);
        return;
    }
    bool at_call = event == PTRACE_EVENT_SECCOMP || signal == (SIGTRAP | 0x80);
    pid_t child;
    if (at_call)
        on_call_stop(task);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec_event(task);
    else if (event && event != PTRACE_EVENT_STOP && (child = pid_in_event(task)) &&
             !task_for(child)->adopted)
        adopt(task_for(child), task);
    resume(task, event || at_call ? 0 : signal);
}

static int supervise(pid_t step)
{
    task_for(step)->adopted = task_for(step)->is_step = true;
    for (;;) {
        struct rusage usage;
        int status;
        pid_t pid = wait4(-1, &status, __WALL, &usage);
        if (pid < 0 && errno != EINTR)
            abort();
        else if (pid > 0 && WIFSTOPPED(status))
            on_stop(task_for(pid), WSTOPSIG(status), status >> 16);
        else if (pid > 0) {
            end_task(task_for(pid), status, &usage);
            if (pid == step)
                return status;
        }
    }
}

/* What leaks into a step would keep every command in it from being reused. */
static void close_leaked_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *name; folder && (name = readdir(folder));)
        if (atoi(name->d_name) > 2 && atoi(name->d_name) != dirfd(folder))
            close(atoi(name->d_name));
    if (folder)
        closedir(folder);
}

/* Where it cannot be traced, the step still runs. */
static pid_t start(char **argv)
{
    int gate[2];
    bool traced = false;
    pid_t step = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (step > 0) {
        traced = !ptrace(PTRACE_SEIZE, step, 0, OPTIONS);
        write_all(gate[1], &traced, sizeof traced);
        close(gate[0]), close(gate[1]);
        return step;
    }
    if (step < 0 || close(gate[1]) || read(gate[0], &traced, sizeof traced) < 0 || !traced ||
        !install_filter())
        report('U', 0, ""), flush_report();
    execv(argv[0], argv);
    perror(argv[0]);
    _exit(127);
}

static void on_crash(int number)
{
    refuse("the tracer has crashed");
    signal(number, SIG_DFL);
    raise(number);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: tracer REPORT PROGRAM ARGUMENT...\n", stderr);
        return 2;
    }
    if (starts_with(argv[1], "--"))
        return helper_main(argv);
    close_leaked_descriptors();
    open_report(argv[1]);
    read_policy();
    pid_t step = start(argv + 2);
    umask(022);
    signal(SIGSEGV, on_crash), signal(SIGBUS, on_crash), signal(SIGABRT, on_crash);
    /* A build may signal its whole process group, and mean only its own processes. */
    signal(SIGINT, SIG_IGN), signal(SIGQUIT, SIG_IGN), signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN), signal(SIGXFSZ, SIG_IGN);
    int status = supervise(step);
    flush_report();
    if (WIFSIGNALED(status)) {
        /* So that the log has the shell's usual words for it. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
