/* The seccomp filter: which system calls stop for the tracer. All others run at full speed. */
#include "tracer.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#if defined __x86_64__ && defined __LP64__
#define NATIVE AUDIT_ARCH_X86_64
#elif defined __aarch64__ && defined __AARCH64EL__
#define NATIVE AUDIT_ARCH_AARCH64
#elif defined __powerpc64__ && defined __LITTLE_ENDIAN__
#define NATIVE AUDIT_ARCH_PPC64LE
#elif defined __riscv && defined __LP64__
#define NATIVE AUDIT_ARCH_RISCV64
#endif

#ifdef NATIVE
/* New calls have the same number everywhere, and an old base's headers lack their names. */
enum { OPENAT2 = 437, FACCESSAT2 = 439, FCHMODAT2 = 452, LAST_KNOWN = 462 };
enum { UNKNOWN_MARK = 0x1000, FOREIGN_MARK, I386_MARK };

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
    {SYS_getxattr, ACCESS, NONE, 0, NONE},
    {SYS_lgetxattr, ACCESS, NONE, 0, NO_FOLLOW},
    {SYS_listxattr, ACCESS, NONE, 0, NONE},
    {SYS_llistxattr, ACCESS, NONE, 0, NO_FOLLOW},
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
    {SYS_inotify_add_watch, ALTER_UNSEEN, NONE, 1, NONE},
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
    {SYS_sendfile, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_vmsplice, WRITE_UNSEEN, 0, NONE, NONE},
    {SYS_tee, WRITE_UNSEEN, 1, NONE, NONE},
    {SYS_splice, WRITE_UNSEEN, 2, NONE, NONE},
    {SYS_copy_file_range, WRITE_UNSEEN, 2, NONE, NONE},
    {SYS_connect, CONNECT, 0, NONE, NONE},
    {SYS_socket, SOCKET, NONE, NONE, NONE},
    {SYS_kill, KILL, NONE, NONE, NONE},
    {SYS_uname, UNAME, NONE, NONE, NONE},
    {SYS_bind, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_msgget, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_semget, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_shmget, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_mq_open, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_io_setup, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_name_to_handle_at, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_process_vm_readv, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_process_vm_writev, UNSUPPORTED, NONE, NONE, NONE},
    /* libuv sets up a ring in every CMake and Node, but by default only to poll. */
    {SYS_io_uring_setup, UNSUPPORTED, NONE, NONE, NONE},
    {SYS_chroot, UNSEEN, NONE, NONE, NONE},
    {SYS_pivot_root, UNSEEN, NONE, NONE, NONE},
    {SYS_mount, UNSEEN, NONE, NONE, NONE},
    {SYS_move_mount, UNSEEN, NONE, NONE, NONE},
    {SYS_setns, UNSEEN, NONE, NONE, NONE},
    {SYS_ptrace, DEBUG, NONE, NONE, NONE},
    /* Only with CLONE_UNTRACED: LeakSanitizer calls ptrace from such a thread. */
    {SYS_clone, DEBUG, NONE, NONE, NONE},
};

/* Enough of the 32-bit calls to report what a probe or a test of a multilib build asks for. */
static const struct rule i386_rules[] = {
    {5, OPEN, NONE, 0, 1},          {295, OPEN, 0, 1, 2},        {11, EXECUTE, NONE, 0, NONE},
    {33, ACCESS, NONE, 0, NONE},    {307, ACCESS, 0, 1, NONE},   {FACCESSAT2, ACCESS, 0, 1, 3},
    {85, ACCESS, NONE, 0, NO_FOLLOW}, {195, STAT, NONE, 0, NONE}, {196, STAT, NONE, 0, NO_FOLLOW},
    {300, STAT, 0, 1, 3},           {383, STAT, 0, 1, 2},        {26, DEBUG, NONE, NONE, NONE},
};

const struct rule *rule_for(uint32_t mark, uint64_t number)
{
    static const struct rule unknown = {0, UNSUPPORTED, NONE, NONE, NONE};
    static const struct rule foreign = {0, UNSEEN, NONE, NONE, NONE};
    if (mark < COUNT(rules) && (uint64_t)rules[mark].number == number)
        return &rules[mark];
    if (mark == I386_MARK)
        go_blind("runs beside a program for another architecture");
    for (size_t i = 0; mark == I386_MARK && i < COUNT(i386_rules); i++)
        if ((uint64_t)i386_rules[i].number == number)
            return &i386_rules[i];
    return mark == FOREIGN_MARK ? &foreign : &unknown;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, length) BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, length)
#define STOP(mark) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | (mark))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define EMIT(...)                                    \
    do {                                             \
        struct sock_filter lines[] = {__VA_ARGS__};  \
        append(&code, lines, sizeof lines);          \
    } while (0)

bool install_filter(void)
{
    struct text code = {0};
    EMIT(LOAD(arch), IF(BPF_JEQ, AUDIT_ARCH_I386, 1), STOP(I386_MARK),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE, 1, 0), STOP(FOREIGN_MARK), LOAD(nr));
    for (unsigned mark = 0; mark < COUNT(rules); mark++) {
        const struct rule *rule = &rules[mark];
        /* These matter only to a record. */
        if (!policy.records && rule->action >= LIST && rule->action <= UNSUPPORTED)
            continue;
        if (rule->number == SYS_clone)
            EMIT(IF(BPF_JEQ, SYS_clone, 4), LOAD(args[0]), IF(BPF_JSET, CLONE_UNTRACED, 1),
                 STOP(mark), ALLOW);
        else if (rule->number == SYS_newfstatat) /* Some versions of glibc make fstat of it. */
            EMIT(IF(BPF_JEQ, SYS_newfstatat, 4), LOAD(args[3]), IF(BPF_JEQ, AT_EMPTY_PATH, 1),
                 ALLOW, STOP(mark));
        else
            EMIT(IF(BPF_JEQ, rule->number, 1), STOP(mark));
    }
    EMIT(IF(BPF_JGT, LAST_KNOWN, 1), STOP(UNKNOWN_MARK), ALLOW);
    struct sock_fprog filter = {code.size / sizeof *filter.filter, (struct sock_filter *)code.data};
    /* Without the flag, some kernels slow the whole build down against speculative execution. */
    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
}
#else
const struct rule *rule_for(uint32_t mark, uint64_t number)
{
    (void)mark, (void)number;
    return NULL;
}

bool install_filter(void)
{
    return false;
}
#endif
