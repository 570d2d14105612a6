/* tracer REPORT PROGRAM ARGUMENT...: run a step and follow all its processes with ptrace.
 * It ends when the step's first process does, with that one's status. */
#include "tracer.h"
#include <dirent.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define OPTIONS                                                                               \
    (PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
     PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL)

/* The pids of new tasks that have stopped before their parents did. */
static struct text strangers;

#ifdef __SANITIZE_ADDRESS__
/* The search for leaks needs ptrace, which a helper cannot have. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#endif

void resume(pid_t pid, int signal)
{
    ptrace(PTRACE_CONT, pid, 0, signal);
}

static bool forget_stranger(pid_t pid)
{
    EACH(pid_t, stranger, strangers)
        if (*stranger == pid) {
            *stranger = *(pid_t *)(strangers.data + (strangers.size -= sizeof pid));
            return true;
        }
    return false;
}

static void take_child(pid_t pid, const struct task *parent, int event)
{
    struct task *child = new_task(pid);
    adopt(child, parent, event);
    unlock_task(child);
    if (forget_stranger(pid))
        resume(pid, 0);
}

/* Whether the stranger's parent was killed in the middle of the fork, and so will never say so. */
static bool is_orphan(pid_t pid, pid_t ended)
{
    static struct text status;
    const char *line = read_file(proc_path(pid, "status", -1), &status)
                           ? strstr(status.data, "\nPPid:") : NULL;
    pid_t parent = line ? atoi(line + strlen("\nPPid:")) : 0;
    struct task *known = parent == ended ? NULL : lock_task(parent);
    if (known)
        unlock_task(known);
    return line && !known;
}

static void on_end(pid_t pid, int status, const struct rusage *usage)
{
    struct task *task = lock_task(pid);
    forget_stranger(pid);
    if (!task)
        return;
    for (size_t i = strangers.size / sizeof pid; WIFSIGNALED(status) && i--;)
        if (is_orphan(((pid_t *)strangers.data)[i], pid)) {
            obstruct(task, "leaves a process behind");
            take_child(((pid_t *)strangers.data)[i], task, PTRACE_EVENT_FORK);
        }
    end_task(task, status,
             (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * INT64_C(1000000) +
                 usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

static pid_t pid_in_event(const struct task *task)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task->pid, 0, &message);
    return message;
}

static bool on_exec_event(struct task *task)
{
    /* A thread that runs a program takes over the number of its process. */
    pid_t former = task->process->tasks > 1 ? pid_in_event(task) : task->pid;
    struct task *thread = former == task->pid ? NULL : lock_task(former);
    if (thread) {
        drop_command(task->next_command);
        task->next_command = thread->next_command;
        thread->next_command = NULL;
        end_task(thread, 0, 0);
    }
    return on_exec(task);
}

static void on_call_stop(struct task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->pid, sizeof info, &info) > 0)
        on_call(task, rule_for(info.arch, info.seccomp.nr), info.seccomp.args,
                info.instruction_pointer);
    else if (errno != ESRCH && !atomic_exchange(&blind, true))
        refuse("the kernel is older than Linux 5.3");
}

static void on_stop(struct task *task, int signal, int event)
{
    if (!event || event == PTRACE_EVENT_STOP)
        mend_interrupted_call(task);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        /* Job control: it stays stopped until it gets SIGCONT. */
        ptrace(PTRACE_LISTEN, task->pid, 0, 0);
        return;
    }
    pid_t child;
    if (event == PTRACE_EVENT_SECCOMP)
        on_call_stop(task);
    else if (event == PTRACE_EVENT_EXEC && !on_exec_event(task))
        return;
    else if (event && event <= PTRACE_EVENT_CLONE && (child = pid_in_event(task)) &&
             !kill(child, 0))
        take_child(child, task, event);
    else if (!event && signal != SIGCHLD)
        note_failing(task);
    if (!stop_for_restart(task, event == PTRACE_EVENT_STOP))
        resume(task->pid, event ? 0 : signal);
}

static int supervise(pid_t step)
{
    sigset_t news;
    sigemptyset(&news), sigaddset(&news, SIGCHLD);
    for (;;) {
        struct rusage usage;
        siginfo_t info = {0};
        read_mail();
        /* A parent learns of an end only once it is taken, and by then the unit has to be shut. */
        syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL, &usage);
        pid_t pid = info.si_pid;
        if (!pid) {
            sigwaitinfo(&news, NULL);
        } else if (info.si_code == CLD_TRAPPED) {
            struct task *task = lock_task(pid);
            waitid(P_PID, pid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
            if (task) {
                on_stop(task, info.si_status & 0xff, info.si_status >> 8);
                unlock_task(task);
            } else {
                append(&strangers, &pid, sizeof pid);
            }
        } else {
            bool exited = info.si_code == CLD_EXITED;
            int status = exited ? W_EXITCODE(info.si_status, 0) : info.si_status;
            on_end(pid, status, &usage);
            waitpid(pid, NULL, WNOHANG | __WALL);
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

static _Noreturn void run_untraced(char **argv)
{
    report('U', 0, "");
    flush_report();
    execv(argv[0], argv);
    perror(argv[0]);
    _exit(127);
}

/* Until its exec the step shares our descriptors, which is how the listener reaches us. */
static pid_t start(char **argv, int *listener)
{
    struct {
        sem_t seized, filtered;
        int listener;
        bool works;
    } *gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (gate == MAP_FAILED || sem_init(&gate->seized, 1, 0) || sem_init(&gate->filtered, 1, 0))
        run_untraced(argv);
    pid_t step = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (!step) {
        while (sem_wait(&gate->seized)) {}
        gate->works = install_filter(&gate->listener);
        sem_post(&gate->filtered);
        if (gate->works)
            execv(argv[0], argv);
        _exit(127);
    }
    if (step > 0 && !ptrace(PTRACE_SEIZE, step, 0, OPTIONS)) {
        sem_post(&gate->seized);
        while (sem_wait(&gate->filtered)) {}
    }
    if (!gate->works && step > 0)
        kill(step, SIGKILL), waitpid(step, NULL, __WALL);
    if (!gate->works)
        run_untraced(argv);
    *listener = gate->listener;
    return step;
}

static void on_crash(int number)
{
    refuse("the tracer has crashed");
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

static void set_up_signals(void)
{
    sigset_t news;
    sigemptyset(&news), sigaddset(&news, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &news, NULL);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, on_crash), signal(SIGBUS, on_crash);
#endif
    signal(SIGABRT, on_crash);
    /* A build may signal its whole process group, and mean only its own processes. */
    signal(SIGINT, SIG_IGN), signal(SIGQUIT, SIG_IGN), signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN), signal(SIGXFSZ, SIG_IGN), signal(SIGPIPE, SIG_IGN);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: tracer REPORT PROGRAM ARGUMENT...\n", stderr);
        return 2;
    }
    if (starts_with(argv[1], "--"))
        return strcmp(argv[1], "--again") ? helper_main(argv) : cleaner_main(argv[2]);
    close_leaked_descriptors();
    open_report(argv[1]);
    read_policy();
    connect_to_pool();
    int listener;
    pid_t step = start(argv + 2, &listener);
    umask(022);
    set_up_signals();
    take_child(step, NULL, PTRACE_EVENT_FORK);
    follow_pool();
    serve(listener);
    int status = supervise(step);
    finish_work();
    if (status)
        report_failures(argv[1]);
    report('Y', time_by(CLOCK_PROCESS_CPUTIME_ID) / 1000, "");
    report('Z', serial_microseconds(), "");
    flush_report();
    if (WIFSIGNALED(status)) {
        /* So that the log has the shell's usual words for it. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
