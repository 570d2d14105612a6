/* The seccomp filter. A call runs at full speed only if a table here says why it may. The calls
 * that the tracer understands stop for it, and any other keeps its command from being recorded. */
#include "tracer.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#if defined __x86_64__ && defined __LP64__
#define NATIVE AUDIT_ARCH_X86_64
#elif defined __aarch64__ && defined __AARCH64EL__
#define NATIVE AUDIT_ARCH_AARCH64
#elif defined __powerpc64__ && defined __LITTLE_ENDIAN__
#define NATIVE AUDIT_ARCH_PPC64LE
#elif defined __riscv && defined __LP64__
#define NATIVE AUDIT_ARCH_RISCV64
#else
#define NATIVE 0
#endif

/* New calls have the same number everywhere, and an old base's headers lack their names. */
enum {
    OPEN_TREE = 428, MOVE_MOUNT, CLONE3 = 435, CLOSE_RANGE, OPENAT2, FACCESSAT2 = 439,
    EPOLL_PWAIT2 = 441, MOUNT_SETATTR, FUTEX_WAITV = 449, FCHMODAT2 = 452, MAP_SHADOW_STACK,
    MSEAL = 462, SETXATTRAT, GETXATTRAT, LISTXATTRAT, REMOVEXATTRAT, OPEN_TREE_ATTR, FILE_GETATTR,
    FILE_SETATTR,
};
/* From Linux 5.19: once a server has a call, no signal makes the task give it up. */
#define WAIT_KILLABLE_RECV (1 << 5)
#define ON_NOTHING NONE, NONE, NONE

static const struct rule rules[] = {
    {SYS_openat, OPEN, 0, 1, 2},
    {OPENAT2, OPEN_HOW, 0, 1, 2},
    {SYS_newfstatat, STAT, 0, 1, 3},
    {SYS_statx, STAT, 0, 1, 2},
    {SYS_faccessat, ACCESS, 0, 1, NONE},
    {FACCESSAT2, ACCESS, 0, 1, 3},
    {SYS_readlinkat, ACCESS, 0, 1, NO_FOLLOW},
    {SYS_chdir, ACCESS, NONE, 0, NONE},
    {SYS_statfs, ACCESS, NONE, 0, NONE},
    {SYS_getxattr, ASK_UNSEEN, NONE, 0, NONE},
    {SYS_lgetxattr, ASK_UNSEEN, NONE, 0, NO_FOLLOW},
    {SYS_listxattr, ASK_UNSEEN, NONE, 0, NONE},
    {SYS_llistxattr, ASK_UNSEEN, NONE, 0, NO_FOLLOW},
    {SYS_execve, EXECUTE, NONE, 0, NONE},
    {SYS_execveat, EXECUTE, 0, 1, 4},
    {SYS_mkdirat, MAKE, 0, 1, NO_FOLLOW},
    {SYS_symlinkat, MAKE, 1, 2, NO_FOLLOW},
    {SYS_unlinkat, REMOVE, 0, 1, NO_FOLLOW},
    {SYS_renameat2, RENAME, 0, 1, NO_FOLLOW},
    {SYS_linkat, HARD_LINK, 0, 1, 4},
    {SYS_truncate, ALTER, NONE, 0, NONE},
    {SYS_fchmod, ALTER, 0, NONE, NONE},
    {SYS_fchmodat, ALTER, 0, 1, NONE},
    {FCHMODAT2, ALTER, 0, 1, 3},
    {SYS_fchown, ALTER, 0, NONE, NONE},
    {SYS_fchownat, ALTER, 0, 1, 4},
    {SYS_utimensat, DATE, 0, 1, 3},
    {SYS_mknodat, ALTER_UNSEEN, 0, 1, NO_FOLLOW},
    {SYS_setxattr, ALTER_UNSEEN, NONE, 0, NONE},
    {SYS_lsetxattr, ALTER_UNSEEN, NONE, 0, NO_FOLLOW},
    {SYS_fsetxattr, ALTER_UNSEEN, 0, NONE, NONE},
    {SYS_removexattr, ALTER_UNSEEN, NONE, 0, NONE},
    {SYS_lremovexattr, ALTER_UNSEEN, NONE, 0, NO_FOLLOW},
    {SYS_fremovexattr, ALTER_UNSEEN, 0, NONE, NONE},
    {SYS_inotify_add_watch, ASK_UNSEEN, NONE, 1, NONE},
    {SYS_name_to_handle_at, ASK_UNSEEN, 0, 1, NONE},
    {OPEN_TREE, ASK_UNSEEN, 0, 1, 2},
    {OPEN_TREE_ATTR, ASK_UNSEEN, 0, 1, 2},
    {GETXATTRAT, ASK_UNSEEN, 0, 1, 2},
    {LISTXATTRAT, ASK_UNSEEN, 0, 1, 2},
    {FILE_GETATTR, ASK_UNSEEN, 0, 1, 4},
    {SETXATTRAT, ALTER_UNSEEN, 0, 1, 2},
    {REMOVEXATTRAT, ALTER_UNSEEN, 0, 1, 2},
    {FILE_SETATTR, ALTER_UNSEEN, 0, 1, 4},
#ifdef SYS_renameat
    {SYS_renameat, RENAME, 0, 1, NO_FOLLOW},
#endif
#ifdef SYS_open
    {SYS_open, OPEN, NONE, 0, 1},
    {SYS_creat, CREATE, NONE, 0, NONE},
    {SYS_stat, STAT, NONE, 0, NONE},
    {SYS_lstat, STAT, NONE, 0, NO_FOLLOW},
    {SYS_access, ACCESS, NONE, 0, NONE},
    {SYS_readlink, ACCESS, NONE, 0, NO_FOLLOW},
    {SYS_mkdir, MAKE, NONE, 0, NO_FOLLOW},
    {SYS_symlink, MAKE, NONE, 1, NO_FOLLOW},
    {SYS_unlink, REMOVE, NONE, 0, NO_FOLLOW},
    {SYS_rmdir, REMOVE, NONE, 0, NO_FOLLOW},
    {SYS_rename, RENAME, NONE, 0, NO_FOLLOW},
    {SYS_link, HARD_LINK, NONE, 0, NO_FOLLOW},
    {SYS_chmod, ALTER, NONE, 0, NONE},
    {SYS_chown, ALTER, NONE, 0, NONE},
    {SYS_lchown, ALTER, NONE, 0, NO_FOLLOW},
    {SYS_utime, DATE, NONE, 0, NONE},
    {SYS_utimes, DATE, NONE, 0, NONE},
    {SYS_futimesat, DATE, 0, 1, NONE},
    {SYS_mknod, ALTER_UNSEEN, NONE, 0, NO_FOLLOW},
    {SYS_getdents, LIST, 0, NONE, NONE},
#endif
    {SYS_getdents64, LIST, 0, NONE, NONE},
    {SYS_write, WRITE, 0, NONE, NONE},
    {SYS_writev, WRITE_VECTOR, 0, NONE, NONE},
    {SYS_pwrite64, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_pwritev, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_pwritev2, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_ftruncate, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_fallocate, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_sendfile, SEND_UNSEEN, 0, NONE, NONE},
    {SYS_vmsplice, SEND_UNSEEN, 0, NONE, NONE},
    {SYS_tee, SEND_UNSEEN, 1, NONE, NONE},
    {SYS_splice, SEND_UNSEEN, 2, NONE, NONE},
    {SYS_copy_file_range, WRITE_UNSEEN, 2, NONE, NONE},
    {SYS_connect, CONNECT, 0, NONE, NONE},
    {SYS_kill, KILL, ON_NOTHING},
    {SYS_uname, UNAME, ON_NOTHING},
    {SYS_getrandom, CHANCE, ON_NOTHING},
#ifdef SYS_time
    /* Compilers ask this way for __DATE__ and __TIME__, and for nothing else. */
    {SYS_time, CHANCE, ON_NOTHING},
#endif
    {SYS_personality, UNUSUAL_CHILD, ON_NOTHING},
    {SYS_unshare, UNUSUAL_CHILD, ON_NOTHING},
    {SYS_exit_group, FAIL, ON_NOTHING},
    {SYS_chroot, UNSEEN, ON_NOTHING},
    {SYS_pivot_root, UNSEEN, ON_NOTHING},
    {SYS_mount, UNSEEN, ON_NOTHING},
    {SYS_umount2, UNSEEN, ON_NOTHING},
    {MOVE_MOUNT, UNSEEN, ON_NOTHING},
    {MOUNT_SETATTR, UNSEEN, ON_NOTHING},
    {SYS_setns, UNSEEN, ON_NOTHING},
    {SYS_ptrace, DEBUG, ON_NOTHING},
    /* With CLONE_UNTRACED: LeakSanitizer calls ptrace from such a thread. */
    {SYS_clone, DEBUG, ON_NOTHING},
    /* For a listener, of which a process can have only one. */
    {SYS_seccomp, DEBUG, ON_NOTHING},
};

/* Enough of the 32-bit calls to report what a probe or a test of a multilib build asks for. */
static const struct rule i386_rules[] = {
    {5, OPEN, NONE, 0, 1},          {295, OPEN, 0, 1, 2},        {11, EXECUTE, NONE, 0, NONE},
    {33, ACCESS, NONE, 0, NONE},    {307, ACCESS, 0, 1, NONE},   {FACCESSAT2, ACCESS, 0, 1, 3},
    {85, ACCESS, NONE, 0, NO_FOLLOW}, {195, STAT, NONE, 0, NONE}, {196, STAT, NONE, 0, NO_FOLLOW},
    {300, STAT, 0, 1, 3},           {383, STAT, 0, 1, 2},        {26, DEBUG, ON_NOTHING},
};

/* Calls that are harmless with a certain argument. */
static const struct {
    int number, argument;
    enum { IS, IS_AT_MOST, LACKS } test;
    uint32_t value;
} harmless_if[] = {
    {SYS_exit_group, 0, IS, 0},              /* Nothing is reported of a process that passes. */
    {SYS_clone, 0, LACKS, CLONE_UNTRACED},   /* The new task is traced too. */
    {SYS_seccomp, 1, LACKS, SECCOMP_FILTER_FLAG_NEW_LISTENER}, /* Our filter still holds. */
    {SYS_getrandom, 1, IS_AT_MOST, 8},       /* malloc's canary, a temporary file's name. */
    {SYS_getrandom, 1, IS, 32},              /* The seed from which glibc makes those two. */
    {SYS_socket, 0, IS, AF_UNIX},            /* It reaches nothing before `connect` or `bind`. */
    {SYS_ioctl, 1, IS, TCGETS},              /* The key says that no descriptor is a terminal. */
    {SYS_ioctl, 1, IS, 0x802c542a},          /* Likewise: TCGETS2. */
    {SYS_ioctl, 1, IS, TIOCGWINSZ},          /* Likewise. */
    {SYS_ioctl, 1, IS, TIOCGPGRP},           /* Likewise. */
    {SYS_ioctl, 1, IS, FIOCLEX},             /* As `fcntl`. */
    {SYS_ioctl, 1, IS, FIONCLEX},            /* As `fcntl`. */
    {SYS_ioctl, 1, IS, FIONBIO},             /* As `fcntl`. */
    {SYS_ioctl, 1, IS, 0x40049409},          /* FICLONE copies between files that were opened. */
};

#ifdef __x86_64__
/* Calls that tell a command nothing that it can put into an output, beyond its recorded inputs. */
static const int harmless[] = {
    /* They use a descriptor, which is in the key or was opened in our sight. */
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_lseek, SYS_fstat, SYS_close,
    CLOSE_RANGE, SYS_dup, SYS_dup2, SYS_dup3, SYS_fcntl, SYS_flock, SYS_fchdir, SYS_fadvise64,
    SYS_readahead, SYS_fsync, SYS_fdatasync, SYS_sync_file_range,
    /* LLVM asks whether a file is local, to choose between mapping and reading it. */
    SYS_fstatfs,
    /* They manage its own memory. */
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mlock,
    SYS_munlock, SYS_membarrier, SYS_memfd_create, SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind,
    MAP_SHADOW_STACK, MSEAL,
    /* They start, set up and end its own tasks, all of which are traced. */
    SYS_fork, SYS_vfork, CLONE3, SYS_wait4, SYS_waitid, SYS_exit, SYS_arch_prctl, SYS_prctl,
    SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_setpgid, SYS_setsid,
    /* They let its own tasks talk to each other and wait. */
    SYS_futex, FUTEX_WAITV, SYS_pipe, SYS_pipe2, SYS_socketpair, SYS_eventfd2, SYS_poll, SYS_ppoll,
    SYS_select, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_wait, SYS_epoll_pwait,
    EPOLL_PWAIT2, SYS_sched_yield, SYS_nanosleep, SYS_clock_nanosleep, SYS_pause,
    SYS_restart_syscall,
    /* They handle its own signals. One that kills it ends the record. */
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_tgkill, SYS_alarm, SYS_setitimer,
    /* They only use what a call that does stop has set up: a socket, a ring, fakeroot's queue. */
    SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_io_uring_enter, SYS_msgsnd, SYS_msgrcv, SYS_semop,
    SYS_semtimedop,
    /* Their answers are in the key, or the same in every root. */
    SYS_getcwd, SYS_umask, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid,
    SYS_getresgid, SYS_getgroups, SYS_setresuid, SYS_setresgid, SYS_getrlimit, SYS_setrlimit,
    SYS_prlimit64,
    /* They size heaps and pools of threads, on which no output may depend. */
    SYS_sysinfo, SYS_sched_getaffinity, SYS_sched_setaffinity, SYS_getcpu, SYS_getpriority,
    /* They name temporary files and feed timers. programs.c has the flags that put them to
     * another use. */
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgrp, SYS_clock_gettime, SYS_clock_getres,
    SYS_gettimeofday, SYS_getrusage, SYS_times,
};
#endif

const struct rule *rule_for(uint32_t architecture, uint64_t number)
{
    static const struct rule unknown = {0, UNKNOWN, ON_NOTHING};
    bool native = architecture == NATIVE && number < 1 << 30;
    for (size_t i = 0; native && i < COUNT(rules); i++)
        if ((uint64_t)rules[i].number == number)
            return &rules[i];
    if (!native)
        blind = true;
    for (size_t i = 0; architecture == AUDIT_ARCH_I386 && i < COUNT(i386_rules); i++)
        if ((uint64_t)i386_rules[i].number == number)
            return &i386_rules[i];
    return &unknown;
}

/* The others are rare, or can block, so that a signal has to be able to end them. */
bool goes_to_server(const struct rule *rule)
{
    enum action action = rule->action;
    return action <= FAIL || (action >= LIST && action <= WRITE_UNSEEN) || action == UNAME ||
           action == CHANCE;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, length) BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, length)
#define UNLESS(test, value, length) BPF_JUMP(BPF_JMP | test | BPF_K, value, length, 0)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define STOP RETURN(SECCOMP_RET_TRACE)
#define EMIT(...)                                   \
    do {                                            \
        struct sock_filter lines[] = {__VA_ARGS__}; \
        append(&code, lines, sizeof lines);         \
    } while (0)

static int load_filter(bool with_listener)
{
    struct text code = {0};
    bool is_strict = policy.records || admits;
    EMIT(LOAD(arch), UNLESS(BPF_JEQ, NATIVE, 1), STOP, LOAD(nr));
    for (size_t i = 0; i < COUNT(harmless_if); i++) {
        uint32_t value = harmless_if[i].value;
        struct sock_filter tests[] = {IF(BPF_JEQ, value, 1), UNLESS(BPF_JGT, value, 1),
                                      UNLESS(BPF_JSET, value, 1)};
        EMIT(IF(BPF_JEQ, harmless_if[i].number, 4), LOAD(args[harmless_if[i].argument]),
             tests[harmless_if[i].test], ALLOW, LOAD(nr));
    }
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
        if (is_strict || rule->action < LIST || rule->action == UNUSUAL_CHILD)
            EMIT(IF(BPF_JEQ, rule->number, 1),
                 RETURN(with_listener && goes_to_server(rule) ? SECCOMP_RET_USER_NOTIF
                                                              : SECCOMP_RET_TRACE));
#ifdef __x86_64__
    for (size_t i = 0; is_strict && i < COUNT(harmless); i++)
        EMIT(IF(BPF_JEQ, harmless[i], 1), ALLOW);
    if (is_strict)
        EMIT(STOP);
#endif
    EMIT(ALLOW);
    struct sock_fprog filter = {code.size / sizeof *filter.filter, (struct sock_filter *)code.data};
    /* Without SPEC_ALLOW, some kernels slow the whole build down against speculative execution. */
    int flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                (with_listener ? SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV : 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

/* The listener is -1 where there can be none. */
bool install_filter(int *listener)
{
    *listener = -1;
    if (!NATIVE || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return false;
#ifdef __x86_64__
    *listener = policy.avoids_listener ? -1 : load_filter(true);
#endif
    return *listener >= 0 || !load_filter(false);
}
