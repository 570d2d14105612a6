/* What a system call is about to do, in terms of uses and changes of paths. */
#include "tracer.h"
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#define PAGE 4096
#define LOADER_BYTES (256 << 10)

static bool read_memory(struct task *task, uint64_t address, void *buffer, size_t size)
{
    struct iovec ours = {buffer, size}, theirs = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_readv(task->pid, &ours, 1, &theirs, 1, 0);
    if (done >= 0 || errno == EFAULT || errno == ESRCH)
        return done == (ssize_t)size;
    /* Some containers allow only ptrace itself. */
    int fd = open(proc_path(task->pid, "mem", -1), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT && errno != ESRCH && !blind)
            refuse("a process hides its memory");
        go_blind("runs beside a process that hides its memory");
        return false;
    }
    done = pread(fd, buffer, size, address);
    close(fd);
    return done == (ssize_t)size;
}

/* False where the call will fail for its address or its length. */
static bool read_path(struct task *task, uint64_t address, char path[PATH_MAX])
{
    for (size_t done = 0, size; done < PATH_MAX; done += size) {
        size = PAGE - (address + done) % PAGE;
        size = size < 512 ? size : 512;
        size = size < PATH_MAX - done ? size : PATH_MAX - done;
        if (!read_memory(task, address + done, path + done, size))
            return false;
        if (memchr(path + done, 0, size))
            return true;
    }
    return false;
}

static bool exists(const struct node *node)
{
    return node && node->state.kind != ABSENT;
}

static void on_open(struct task *task, const struct call *call, int folder_fd, const char *path,
                    uint64_t flags)
{
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    task->uses_numa |= starts_with(base_name(path), "libnuma.so");
    if (task->loader && call->instruction - task->loader < LOADER_BYTES) {
        if (!strcmp(path, "/etc/ld.so.cache")) {
            note(task, node_at(path), ASKED);
            return;
        }
        note_fact(task, "library/", base_name(path));
    }
    struct node *node = resolve(task, folder_fd, path, !(flags & O_NOFOLLOW) && !exclusive);
    if (!node)
        return;
    if (flags & O_PATH)
        note(task, node, SIZED);
    else if (!exists(node) && flags & O_CREAT)
        note_change(task, node, TRUNCATE);
    else if (exclusive || use_device(task, node) || node->state.kind != REGULAR)
        return;
    else if (flags & O_TRUNC && !node->fixed)
        note_change(task, node, TRUNCATE);
    else if ((flags & O_ACCMODE) == O_RDONLY || node->fixed)
        note(task, node, READ);
    else {
        /* To write to an empty file is to write all of it. */
        note(task, node, SIZED);
        note_change(task, node, node->state.size ? MODIFY : TRUNCATE);
    }
}

static void on_execute(struct task *task, int folder_fd, const char *path)
{
    int words = 0;
    free(task->next_program);
    task->next_program = NULL;
    task->next_program_by_fd = folder_fd != AT_FDCWD && *path != '/';
    note_program(task, folder_fd, path, &words);
    struct node *file = task->next_program_by_fd ? resolve(task, folder_fd, path, true) : NULL;
    if (file || !task->next_program_by_fd)
        task->next_program = copy_of(file ? file->path : path);
}

/* rename and link: the second path follows the first, in the same form. */
static void on_new_name(struct task *task, const struct call *call, struct node *source)
{
    const struct rule *rule = call->rule;
    char path[PATH_MAX];
    bool at = rule->fd != NONE;
    if (!read_path(task, call->arguments[at ? 3 : 1], path))
        return;
    struct node *target = resolve(task, at ? (int)call->arguments[2] : AT_FDCWD, path, false);
    unsigned flags = rule->number == SYS_renameat2 ? call->arguments[4] : 0;
    bool replaces = rule->action == RENAME && flags != RENAME_NOREPLACE;
    if (!target || (exists(target) && !replaces))
        return;
    if (!exists(source) && rule->action == RENAME)
        return;
    if (!exists(source) || flags & ~RENAME_NOREPLACE)
        obstruct(task, "makes a call that cannot be replayed");
    else if (source->fixed)
        return;
    if (exists(source))
        note_change(task, source, rule->action == RENAME ? MOVE_AWAY : MODIFY);
    note_change(task, target, REPLACE);
}

static void on_path(struct task *task, const struct call *call, int folder_fd, const char *path,
                    uint64_t flags)
{
    enum action action = call->rule->action;
    bool follow = action == HARD_LINK ? flags & AT_SYMLINK_FOLLOW
                  : call->rule->flags != NO_FOLLOW && !(flags & AT_SYMLINK_NOFOLLOW);
    struct node *node = resolve(task, folder_fd, path, follow);
    if (action == RENAME || action == HARD_LINK)
        on_new_name(task, call, node);
    else if (action == ALTER_UNSEEN)
        obstruct(task, "makes a call that cannot be replayed");
    else if (action == STAT && node)
        note(task, node, SIZED);
    else if (action == MAKE ? node && !exists(node) : action == REMOVE && exists(node))
        note_change(task, node, REPLACE);
    else if ((action == ALTER || action == DATE) && exists(node))
        note_change(task, node, MODIFY);
    for (struct unit *unit = task->unit; unit && action == DATE; unit = unit->outer)
        unit->sets_times = true;
}

static void on_path_call(struct task *task, const struct call *call)
{
    const struct rule *rule = call->rule;
    char path[PATH_MAX];
    int folder_fd = rule->fd == NONE ? AT_FDCWD : (int)call->arguments[rule->fd];
    uint64_t flags = rule->flags < 0 ? 0 : call->arguments[rule->flags];
    uint64_t address = rule->path == NONE ? 0 : call->arguments[rule->path];
    *path = 0;
    if (address && !read_path(task, address, path))
        return;
    if (task->stage == CHECKING && rule->action != EXECUTE) {
        if (!strcmp(path, ACCEPT))
            accept_record(task);
        return;
    }
    /* With no path, the call either fails or is about a descriptor, whose opening has been seen. */
    if (!*path && (folder_fd == AT_FDCWD || rule->action < EXECUTE))
        return;
    if (rule->action == OPEN_HOW) {
        uint64_t how[3];
        if (!read_memory(task, flags, how, sizeof how))
            return;
        if (how[2])
            obstruct(task, "makes a call that cannot be replayed");
        flags = how[0];
    }
    if (rule->action == CREATE)
        on_open(task, call, folder_fd, path, O_WRONLY | O_CREAT | O_TRUNC);
    else if (rule->action == OPEN || rule->action == OPEN_HOW)
        on_open(task, call, folder_fd, path, flags);
    else if (rule->action == EXECUTE)
        on_execute(task, folder_fd, path);
    else
        on_path(task, call, folder_fd, path, flags);
}

static void on_write(struct task *task, const struct call *call, int fd)
{
    struct stat status;
    if (fd < 0 || stat(proc_path(task->pid, "fd", fd), &status) ||
        !is_sink(task, status.st_dev, status.st_ino))
        return;
    task->write.device = status.st_dev;
    task->write.inode = status.st_ino;
    task->write.address = call->arguments[1];
    task->write.count = call->arguments[2];
    task->write.vector = call->rule->action == WRITE_VECTOR;
    task->write.pending = call->rule->action != WRITE_UNSEEN;
    if (!task->write.pending)
        note_output(task, NULL, 0);
}

void on_write_done(struct task *task, int64_t result)
{
    const int first_restart_code = 512;
    task->write.pending = false;
    if (result < 0 && result != -EINTR && result != -EAGAIN && result > -first_restart_code)
        note_output(task, NULL, 0);
    for (uint64_t i = 0; result > 0 && i < task->write.count; i++) {
        struct iovec part = {(void *)(uintptr_t)task->write.address, result};
        bool known = !task->write.vector ||
                     read_memory(task, task->write.address + i * sizeof part, &part, sizeof part);
        size_t size = part.iov_len < (size_t)result ? part.iov_len : (size_t)result;
        char *data = resize(NULL, size);
        known = known && read_memory(task, (uintptr_t)part.iov_base, data, size);
        note_output(task, known ? data : NULL, size);
        free(data);
        result -= size;
    }
}

/* glibc tries the socket of a name service that no root runs. */
static void on_connect(struct task *task, const struct call *call)
{
    union {
        struct sockaddr_un local;
        char end[sizeof(struct sockaddr_un) + 1];
    } address = {.end = ""};
    size_t size = (uint32_t)call->arguments[2];
    if (size > sizeof address.local || !read_memory(task, call->arguments[1], &address, size) ||
        address.local.sun_family != AF_UNIX || !*address.local.sun_path ||
        exists(resolve(task, AT_FDCWD, address.local.sun_path, true)))
        obstruct(task, "uses a socket");
}

static void on_kill(struct task *task, pid_t pid)
{
    struct task *target = pid > 0 ? find_task(pid) : NULL;
    for (struct unit *unit = task->unit; unit; unit = unit->outer) {
        const struct unit *shared = target ? target->unit : NULL;
        while (shared && shared != unit)
            shared = shared->outer;
        if (!shared && !unit->obstacle && (target || pid <= 0))
            unit->obstacle = "signals another process";
    }
}

void on_call(struct task *task, const struct call *call)
{
    enum action action = call->rule->action;
    int fd = call->rule->fd == NONE ? -1 : (int)call->arguments[call->rule->fd];
    struct node *folder;
    if (task->stage == BECOMING_HELPER)
        return;
    if (action <= ALTER_UNSEEN)
        on_path_call(task, call);
    else if (action == DEBUG)
        refuse("a process of the build traces another");
    else if (action == UNSEEN)
        go_blind("runs beside a process that sees other files");
    else if (task->stage == CHECKING || !is_recording(task))
        return;
    else if (action == LIST && (folder = node_of_descriptor(task, fd))) {
        if (!is_within(folder->path, "/proc"))
            note(task, folder, look(folder)->kind == FOLDER ? CHECKED | LISTED : CHECKED);
        else if (strcmp(folder->name, "fd"))
            obstruct(task, "reads /proc");
    } else if (action == WRITE || action == WRITE_VECTOR || action == WRITE_UNSEEN)
        on_write(task, call, fd);
    else if (action == CONNECT)
        on_connect(task, call);
    else if (action == SOCKET && (int)call->arguments[0] != AF_UNIX)
        obstruct(task, "uses a socket");
    else if (action == KILL)
        on_kill(task, call->arguments[0]);
    else if (action == UNAME)
        note_fact(task, "", "kernel");
    else if (action == UNSUPPORTED)
        obstruct(task, "makes a call that cannot be replayed");
}
