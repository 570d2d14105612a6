/* What a system call is about to do, in terms of uses and changes of paths. */
#include "tracer.h"
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#define PAGE 4096
#define LOADER_BYTES (256 << 10)
#define LONGEST_WRITE (32 << 20)

struct call {
    const struct rule *rule;
    const uint64_t *arguments;
    uint64_t instruction;
};

static const char unreplayable[] = "makes a call that cannot be replayed";

/* False where the call will fail for its address or its length. */
static bool read_path(struct task *task, uint64_t address, char path[PATH_MAX])
{
    for (size_t done = 0, size; done < PATH_MAX; done += size) {
        size = PAGE - (address + done) % PAGE;
        size = size < 512 ? size : 512;
        size = size < PATH_MAX - done ? size : PATH_MAX - done;
        if (!read_memory(task->pid, address + done, path + done, size))
            return false;
        if (memchr(path + done, 0, size))
            return true;
    }
    return false;
}

static bool exists(struct sight sight)
{
    return sight.node && sight.state.kind != ABSENT;
}

static void on_open(struct task *task, const struct call *call, int folder_fd, const char *path,
                    uint64_t flags)
{
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    bool by_loader = task->loader && call->instruction - task->loader < LOADER_BYTES;
    enum change filling = flags & O_APPEND && !(flags & O_TRUNC) ? APPEND : TRUNCATE;
    task->uses_numa |= starts_with(base_name(path), "libnuma.so");
    if (by_loader && !strcmp(path, "/etc/ld.so.cache")) {
        note_name(task, node_at(path), ASKED);
        return;
    }
    if (by_loader)
        note_fact(task, "library/", base_name(path));
    struct sight file = resolve(task, folder_fd, path, !(flags & O_NOFOLLOW) && !exclusive);
    if (!file.node)
        return;
    task->opens_pipe = S_ISFIFO(file.state.mode);
    if (by_loader && exists(file) && !file.node->fixed)
        obstruct_tool(task, "loads a library of the build's own");
    if (!exists(file) && flags & O_CREAT && !(flags & O_PATH))
        note_change(task, file, filling);
    else if (!exists(file))
        note_for_process(task, file.node, false);
    else if (flags & O_PATH)
        note(task, file, SIZED);
    else if (exclusive || use_device(task, file, flags) || file.state.kind != REGULAR)
        return;
    else if (flags & O_TRUNC && !file.node->fixed)
        note_change(task, file, TRUNCATE);
    else if ((flags & O_ACCMODE) == O_RDONLY || file.node->fixed) {
        note(task, file, READ);
        note_for_process(task, file.node, true);
        note_for_restart(task, file, NONE);
    } else {
        /* To write to an empty file is to write all of it. */
        note(task, file, SIZED);
        note_change(task, file, file.state.size ? MODIFY : filling);
    }
}

/* rename and link: the second path follows the first, in the same form. */
static void on_new_name(struct task *task, const struct call *call, struct sight source)
{
    const struct rule *rule = call->rule;
    char path[PATH_MAX];
    bool at = rule->fd != NONE;
    if (!read_path(task, call->arguments[at ? 3 : 1], path))
        return;
    struct sight target = resolve(task, at ? (int)call->arguments[2] : AT_FDCWD, path, false);
    unsigned flags = rule->number == SYS_renameat2 ? call->arguments[4] : 0;
    bool replaces = rule->action == RENAME && flags != RENAME_NOREPLACE;
    if (!target.node || (exists(target) && !replaces))
        return;
    if (!exists(source) && rule->action == RENAME)
        return;
    if (!exists(source) || flags & ~RENAME_NOREPLACE)
        obstruct(task, unreplayable);
    else if (source.node->fixed)
        return;
    if (exists(source))
        note_change(task, source, rule->action == RENAME ? MOVE_AWAY : MODIFY);
    note_change(task, target, rule->action == RENAME ? MOVE_HERE : REPLACE);
}

static void on_path(struct task *task, const struct call *call, int folder_fd, const char *path,
                    uint64_t flags)
{
    enum action action = call->rule->action;
    bool follow = action == HARD_LINK ? flags & AT_SYMLINK_FOLLOW
                  : call->rule->flags != NO_FOLLOW && !(flags & AT_SYMLINK_NOFOLLOW);
    struct sight file = resolve(task, folder_fd, path, follow);
    if (action <= ACCESS && file.node && !exists(file))
        note_for_process(task, file.node, false);
    if (action == RENAME || action == HARD_LINK)
        on_new_name(task, call, file);
    else if (action == ALTER_UNSEEN)
        obstruct(task, unreplayable);
    else if (action == ASK_UNSEEN)
        obstruct_tool(task, unreplayable);
    else if (action == STAT && file.node)
        note(task, file, SIZED);
    else if (action == MAKE ? file.node && !exists(file) : action == REMOVE && exists(file))
        note_change(task, file, REPLACE);
    else if ((action == ALTER || action == DATE) && exists(file))
        note_change(task, file, MODIFY);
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
    if ((task->stage == CHECKING || task->stage == CLEANING) && rule->action != EXECUTE) {
        if (task->stage == CHECKING && !strcmp(path, ACCEPT))
            accept_record(task);
        return;
    }
    /* With no path, the call fails, or is about a folder or a file that has been seen. */
    if (!*path && (rule->action < EXECUTE || (folder_fd == AT_FDCWD && !(flags & AT_EMPTY_PATH))))
        return;
    if (rule->action == OPEN_HOW) {
        uint64_t how[3];
        if (!read_memory(task->pid, flags, how, sizeof how))
            return;
        if (how[2])
            obstruct(task, unreplayable);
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

static bool read_written(struct task *task, const struct call *call, struct text *data)
{
    bool is_vector = call->rule->action == WRITE_VECTOR;
    for (uint64_t i = 0; i < (is_vector ? call->arguments[2] : 1); i++) {
        struct iovec part = {(void *)(uintptr_t)call->arguments[1], call->arguments[2]};
        if ((is_vector &&
             !read_memory(task->pid, call->arguments[1] + i * sizeof part, &part, sizeof part)) ||
            part.iov_len > LONGEST_WRITE - data->size)
            return false;
        data->data = resize(data->data, data->size + part.iov_len);
        char *end = data->data + data->size;
        if (!read_memory(task->pid, (uintptr_t)part.iov_base, end, part.iov_len))
            return false;
        data->size += part.iov_len;
    }
    return true;
}

/* A write that blocks takes all or is ended by a signal, which registers.c then sees. */
static void on_write(struct task *task, const struct call *call, int fd)
{
    struct stat target;
    struct text data = {0};
    if (fd >= 0)
        wait_to_write(task->pid, fd);
    if (fd < 0 || !(is_recording(task) || admitted_tool(task)) ||
        stat(proc_path(task->pid, "fd", fd), &target))
        return;
    note_write_for_restart(task, fd, &target);
    if (!is_sink(task, &target))
        return;
    bool known = call->rule->action <= WRITE_VECTOR && read_written(task, call, &data) &&
                 !(S_ISFIFO(target.st_mode) && is_nonblocking(task->pid, fd));
    if (!known || data.size)
        note_output(task, &target, known ? data.data : NULL, data.size);
    task->printed = data.size;
    release(&data);
}

/* glibc tries the socket of a name service that no root runs. */
static void on_connect(struct task *task, const struct call *call)
{
    union {
        struct sockaddr_un local;
        char end[sizeof(struct sockaddr_un) + 1];
    } address = {.end = ""};
    size_t size = (uint32_t)call->arguments[2];
    if (size > sizeof address.local ||
        !read_memory(task->pid, call->arguments[1], &address, size) ||
        address.local.sun_family != AF_UNIX || !*address.local.sun_path ||
        exists(resolve(task, AT_FDCWD, address.local.sun_path, true)))
        obstruct(task, "uses a socket");
}

static void on_list(struct task *task, int fd)
{
    struct node *node = node_of_descriptor(task->pid, fd);
    if (node && !is_within(node->path, "/proc")) {
        struct sight folder = descend_to(task, node);
        note(task, folder, folder.state.kind == FOLDER ? CHECKED | LISTED : CHECKED);
    } else if (node && strcmp(node->name, "fd")) {
        obstruct(task, "reads /proc");
    }
}

void on_call(struct task *task, const struct rule *rule, const uint64_t *arguments,
             uint64_t instruction)
{
    const struct call call = {rule, arguments, instruction};
    enum action action = rule->action;
    int fd = rule->fd == NONE ? -1 : (int)arguments[rule->fd];
    task->opens_pipe = false;
    task->printed = 0;
    if (task->stage == BECOMING_HELPER || task->stage == BECOMING_CLEANER)
        return;
    if (action <= ALTER_UNSEEN)
        on_path_call(task, &call);
    else if (action == FAIL)
        note_failing(task);
    else if (action == DEBUG)
        refuse("a process of the build traces another");
    else if (action == UNSEEN)
        blind = true;
    else if (task->stage == CHECKING || task->stage == CLEANING)
        return;
    else if (action >= WRITE && action <= SEND_UNSEEN)
        on_write(task, &call, fd);
    else if (action == UNUSUAL_CHILD)
        task->is_unusual = true, obstruct(task, unreplayable);
    else if (!is_recording(task))
        return;
    else if (action == LIST)
        on_list(task, fd);
    else if (action == CONNECT)
        on_connect(task, &call);
    else if (action == KILL && !shares_unit(task, arguments[0]))
        obstruct(task, "signals another process");
    else if (action == UNAME)
        note_fact(task, "", "kernel");
    else if (action == CHANCE)
        obstruct_tool(task, "asks for the date or for random bytes");
    else if (action == UNKNOWN)
        obstruct(task, unreplayable);
}
