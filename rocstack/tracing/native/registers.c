/* The memory and the registers of a stopped task. Only on x86-64 are they ever changed. */
#include "tracer.h"
#include <elf.h>
#include <linux/audit.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

bool read_memory(pid_t pid, uint64_t address, void *buffer, size_t size)
{
    struct iovec ours = {buffer, size}, theirs = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
    if (done >= 0 || errno == EFAULT || errno == ESRCH)
        return done == (ssize_t)size;
    /* Some containers allow only ptrace itself. */
    int fd = open(proc_path(pid, "mem", -1), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT && errno != ESRCH && !atomic_exchange(&blind, true))
            refuse("a process hides its memory");
        return false;
    }
    done = pread(fd, buffer, size, address);
    close(fd);
    return done == (ssize_t)size;
}

#ifdef __x86_64__
#define LONG_MODE 0x33
#define RED_ZONE 128
/* What an interrupted call holds as its result, until the kernel has dealt with the signal. */
enum { RESTART_IF_ASKED = -512, RESTART_ALWAYS = -513 };

static bool get_registers(pid_t pid, struct user_regs_struct *registers)
{
    return !ptrace(PTRACE_GETREGS, pid, 0, registers) && registers->cs == LONG_MODE;
}

static bool poke(pid_t pid, uint64_t address, const void *data, size_t size)
{
    struct iovec ours = {(void *)data, size}, theirs = {(void *)(uintptr_t)address, size};
    if (process_vm_writev(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size)
        return true;
    for (size_t done = 0; done < size; done += sizeof(long)) {
        long word = 0;
        memcpy(&word, (char *)data + done, size - done < sizeof word ? size - done : sizeof word);
        if (ptrace(PTRACE_POKEDATA, pid, address + done, word))
            return false;
    }
    return true;
}

struct stack {
    pid_t pid;
    uint64_t address, page, words[512];
};

/* Zero where it cannot be read. */
static uint64_t pop(struct stack *stack)
{
    uint64_t address = stack->address, page = address & -sizeof stack->words;
    stack->address += sizeof address;
    if (page != stack->page && !read_memory(stack->pid, page, stack->words, sizeof stack->words))
        return 0;
    return stack->words[(address - (stack->page = page)) / sizeof address];
}

/* The task stands before the first instruction of a new program, with its arguments, its variables
 * and the kernel's notes on the stack. With no note of the vDSO, to read the clock is a call. */
void prepare_start(struct task *task, bool hide_clock)
{
    struct user_regs_struct registers;
    if (!get_registers(task->pid, &registers)) {
        obstruct(task, "runs a program that cannot be examined");
        return;
    }
    struct stack stack = {.pid = task->pid, .address = registers.rsp};
    uint64_t count = pop(&stack);
    stack.address += (count + 1) * sizeof count;
    while (pop(&stack)) {}
    for (uint64_t type; (type = pop(&stack));) {
        uint64_t value = pop(&stack);
        if (type == AT_BASE)
            task->loader = value;
        if (type == AT_SYSINFO_EHDR && hide_clock &&
            ptrace(PTRACE_POKEDATA, task->pid, stack.address - 2 * sizeof type, AT_IGNORE))
            obstruct_tool(task, "runs a program that cannot be examined");
    }
}

static uint64_t entry_point(pid_t pid)
{
    struct text notes = {0};
    uint64_t entry = 0;
    read_file(proc_path(pid, "auxv", -1), &notes);
    EACH(Elf64_auxv_t, note, notes)
        entry = note->a_type == AT_ENTRY ? note->a_un.a_val : entry;
    release(&notes);
    return entry;
}

/* Make the process run the program that `words` name. If it is `at_start` of its own, its own
 * arguments follow the words and it keeps its variables. Else it gets neither. The code goes where
 * the program starts, which no other thread can be running. */
bool run_instead(pid_t pid, struct text words, bool at_start)
{
    static const unsigned char code[] = {
        0xb8, 59,  0, 0, 0, 0x0f, 0x05, /* execve() */
        0xbf, 127, 0, 0, 0,             /* and if that fails, */
        0xb8, 231, 0, 0, 0, 0x0f, 0x05, /* exit_group(127) */
    };
    struct user_regs_struct registers;
    uint64_t pointers[16] = {0};
    const size_t word_size = sizeof *pointers;
    size_t count = 0;
    if (!get_registers(pid, &registers))
        return false;
    long argc = at_start ? ptrace(PTRACE_PEEKDATA, pid, registers.rsp, 0) : 1;
    uint64_t end = at_start ? registers.rsp + word_size : (registers.rsp - RED_ZONE) & -word_size;
    uint64_t strings = (end - sizeof pointers - words.size - word_size) & -word_size;
    EACH_WORD(word, words)
        pointers[count++] = strings + (word - words.data);
    count += !at_start;
    registers.rdi = registers.rsp = strings;
    registers.rsi = end - count * word_size;
    registers.rdx = at_start ? end + (argc + 1) * word_size : 0;
    registers.rip = at_start ? registers.rip : entry_point(pid);
    registers.orig_rax = -1;
    /* From the second poke on the program cannot run any more. Only a dead process fails there. */
    return argc > 0 && poke(pid, strings, words.data, words.size) &&
           poke(pid, registers.rip, code, sizeof code) &&
           poke(pid, registers.rsi, pointers, count * word_size) &&
           !ptrace(PTRACE_SETREGS, pid, 0, &registers);
}

static bool is_full_pipe(pid_t pid, int fd)
{
    struct stat status;
    const char *path = proc_path(pid, "fd", fd);
    if (stat(path, &status) || !S_ISFIFO(status.st_mode))
        return false;
    struct pollfd end = {open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC), POLLOUT, 0};
    bool full = end.fd >= 0 && !poll(&end, 1, 0);
    if (end.fd >= 0)
        close(end.fd);
    return full;
}

/* A signal also ends the wait for a server, and no program expects EINTR from `stat`. So such a
 * call is made again, unless it would have blocked anyway. */
void mend_interrupted_call(struct task *task)
{
    struct user_regs_struct registers;
    if (!get_registers(task->pid, &registers) || registers.orig_rax >= 1 << 30)
        return;
    const struct rule *rule = rule_for(AUDIT_ARCH_X86_64, registers.orig_rax);
    bool writes = rule->action == WRITE || rule->action == WRITE_VECTOR;
    if (writes && task->printed && (int64_t)registers.rax != task->printed)
        obstruct(task, "prints in a way that cannot be recorded");
    if ((int64_t)registers.rax != RESTART_IF_ASKED || !goes_to_server(rule))
        return;
    if (writes ? !is_full_pipe(task->pid, registers.rdi) : !task->opens_pipe)
        ptrace(PTRACE_POKEUSER, task->pid, offsetof(struct user, regs.rax), (long)RESTART_ALWAYS);
}
#else
void prepare_start(struct task *task, bool hide_clock)
{
    (void)task, (void)hide_clock;
}

bool run_instead(pid_t pid, struct text words, bool at_start)
{
    (void)pid, (void)words, (void)at_start;
    return false;
}

void mend_interrupted_call(struct task *task)
{
    (void)task;
}
#endif
