/* The tree of every path seen so far, and the walk from a path as it was asked for to its node.
 *
 * The tracer shares the build's mounts, so it finds the answer to a call by itself, before the
 * call is made. That spares a second stop for the result. Most answers are already in the tree,
 * which only grows and so needs no lock. */
#include "tracer.h"

#define MOST_HOPS 40

atomic_bool blind;
static struct node *_Atomic buckets[1 << 16];
static union {
    struct node node;
    char room[sizeof(struct node) + sizeof "/"];
} top;
static struct node *const root = &top.node;

__attribute__((constructor)) static void name_root(void)
{
    root->name = strcpy(root->path, "/");
}

struct node *child_of(struct node *folder, const char *name, size_t length)
{
    uint64_t hash = (uintptr_t)folder;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3;
    struct node *_Atomic *bucket = &buckets[(hash ^ hash >> 29) % COUNT(buckets)];
    struct node *first = *bucket, *made = NULL;
    do {
        for (struct node *node = first; node; node = node->next)
            if (node->parent == folder && !strncmp(node->name, name, length) && !node->name[length])
                return free(made), node;
        if (!made) {
            size_t start = folder == root ? 0 : strlen(folder->path);
            made = allocate(sizeof *made + start + length + 2);
            memcpy(made->path, folder->path, start);
            made->path[start] = '/';
            made->name = memcpy(made->path + start + 1, name, length);
            made->parent = folder;
        }
        made->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, made));
    return made;
}

/* The node with that name, whatever is there. */
struct node *node_at(const char *path)
{
    struct node *node = root;
    for (size_t length; *(path += strspn(path, "/")); path += length)
        node = child_of(node, path, length = strcspn(path, "/"));
    return node;
}

/* The two strings as one, which lasts as the name of a node does. */
const char *lasting(const char *start, const char *end)
{
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text, "%s%s", start, end);
    return child_of(node_at(OWN "/texts"), text, strlen(text))->name;
}

/* A folder stays as it is until some process removes, moves or changes it or one above it. */
static bool is_settled(const struct node *node)
{
    for (; node; node = node->parent)
        if (node->unsettled || !node->known || node->state.kind != FOLDER)
            return false;
    return !blind;
}

static bool is_closed_to_us(const struct node *folder, uid_t owner)
{
    if (is_among(folder->path, "/build /proc /sys /dev " OWN) || !access(folder->path, W_OK))
        return false;
    return errno == EROFS || owner != geteuid();
}

struct state fresh_state(const struct node *node)
{
    struct stat status;
    if (lstat(node->path, &status))
        return (struct state){.kind = ABSENT};
    struct state state = {
        .kind = S_ISDIR(status.st_mode)   ? FOLDER
                : S_ISREG(status.st_mode) ? REGULAR
                : S_ISLNK(status.st_mode) ? LINK
                                          : SPECIAL,
        .mode = status.st_mode,
        .links = status.st_nlink,
        .owner = status.st_uid,
        .size = status.st_size,
        .mtime = (uint64_t)status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
        .ctime = (uint64_t)status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec,
        .device = status.st_dev,
        .inode = status.st_ino,
    };
    if (state.kind == LINK) {
        char target[PATH_MAX];
        ssize_t length = readlink(node->path, target, sizeof target - 1);
        target[length < 0 ? 0 : length] = 0;
        state.target = lasting("", target);
    }
    return state;
}

struct sight look(struct node *node)
{
    if (node->known && (node->fixed || is_settled(node)))
        return (struct sight){node, node->state};
    if (starts_with(node->path, FACTS "/"))
        return (struct sight){node, {.kind = FACT}};
    if (node->parent && !node->parent->looked)
        look(node->parent);
    struct state state = fresh_state(node);
    bool fixed = !node->parent || node->parent->sealed;
    if (state.kind == FOLDER)
        node->sealed = fixed = fixed && is_closed_to_us(node, state.owner);
    node->fixed = fixed;
    node->looked = true;
    if ((fixed || state.kind == FOLDER) && !atomic_exchange(&node->claimed, true)) {
        node->state = state;
        node->known = true;
    }
    return (struct sight){node, state};
}

bool same_file(const struct state *one, const struct state *other)
{
    return one->kind == other->kind && one->device == other->device &&
           one->inode == other->inode && one->size == other->size && one->mtime == other->mtime &&
           one->ctime == other->ctime;
}

static struct sight pass(struct task *task, struct node *node)
{
    struct sight sight = look(node);
    if (task->unit)
        note(task, sight, CHECKED);
    return sight;
}

/* Note the node and the folders above it. */
struct sight descend_to(struct task *task, struct node *node)
{
    if (!node || is_within(node->path, "/proc"))
        return (struct sight){.node = node};
    if (!node->parent)
        return look(node);
    if (task->unit)
        descend_to(task, node->parent);
    return pass(task, node);
}

static struct node *behind_proc_link(const char *link)
{
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length <= 0 || path[0] != '/')
        return NULL;
    path[length] = 0;
    return node_at(path);
}

/* What a descriptor or AT_FDCWD stands for; NULL for a pipe and the like. */
struct node *node_of_descriptor(pid_t pid, int fd)
{
    if (fd < 0 && fd != AT_FDCWD)
        return NULL;
    return behind_proc_link(proc_path(pid, fd == AT_FDCWD ? "cwd" : "fd", fd));
}

/* /proc is another thing to each process, so the walk does not enter it. It goes on where a link
 * such as /proc/self/cwd leads out again, and then moves `rest` past that link. */
static struct node *cross_proc(struct task *task, const char **rest, bool follow)
{
    char process[16], name[16];
    int length = 0, more = 0, fd = -1;
    if (sscanf(*rest, "/%15[^/]/%15[a-z]%n", process, name, &length) == 2) {
        if (!strcmp(name, "fd") && sscanf(*rest + length, "/%d%n", &fd, &more) == 1)
            length += more;
        char after = (*rest)[length];
        if ((fd >= 0 || is_among(name, "cwd exe root")) && (after == '/' || (!after && follow))) {
            pid_t pid = atoi(process) ? atoi(process) : task->pid;
            if ((fd >= 0 && !after) || pid != task->pid)
                obstruct(task, "reaches a file through /proc");
            /* It may be a pipe, whose opening blocks. */
            task->opens_pipe = fd >= 0;
            *rest += length;
            return behind_proc_link(proc_path(pid, name, fd));
        }
    }
    use_proc(task, *rest + strspn(*rest, "/"));
    return NULL;
}

/* The report names what was looked for, and not only the first part of it that is missing. */
static void ask_in_vain(struct task *task, struct node *node, const char *rest)
{
    for (size_t length; *(rest += strspn(rest, "/")); rest += length) {
        length = strcspn(rest, "/");
        if (length == 2 && starts_with(rest, ".."))
            break;
        if (length != 1 || *rest != '.')
            node = child_of(node, rest, length);
    }
    note_name(task, node, ASKED);
    note_for_process(task, node, false);
}

/* Walk as the kernel will, and note all on the way. No node if it ends before the last name. */
struct sight resolve(struct task *task, int folder_fd, const char *path, bool follow)
{
    char buffers[2][4 * PATH_MAX];
    struct sight here = descend_to(task, *path == '/' ? root
                                                      : node_of_descriptor(task->pid, folder_fd));
    for (int hops = 0; here.node && hops <= MOST_HOPS;) {
        struct node *node = here.node;
        if (is_within(node->path, "/proc")) {
            char *joined = buffers[++hops % 2];
            snprintf(joined, sizeof *buffers, "%s%s%s", node->path + strlen("/proc"),
                     *path && *path != '/' ? "/" : "", path);
            path = joined;
            here = descend_to(task, cross_proc(task, &path, follow));
            continue;
        }
        path += strspn(path, "/");
        if (!*path) {
            note(task, here, CHECKED | ASKED);
            return here;
        }
        if (here.state.kind != FOLDER) {
            note(task, here, here.state.kind == ABSENT ? CHECKED : CHECKED | ASKED);
            ask_in_vain(task, node, path);
            break;
        }
        const char *name = path;
        size_t length = strcspn(name, "/");
        path += length;
        if (length == 2 && starts_with(name, "..")) {
            note(task, here, ASKED);
            here = look(node->parent ? node->parent : node);
        } else if (length != 1 || *name != '.') {
            here.node = child_of(node, name, length);
            if (node == root && !strcmp(here.node->path, "/proc"))
                continue;
            here = pass(task, here.node);
            if (here.state.kind == LINK && (follow || *path)) {
                note(task, here, ASKED);
                char *joined = buffers[++hops % 2];
                snprintf(joined, sizeof *buffers, "%s%s", here.state.target, path);
                path = joined;
                here = look(*path == '/' ? root : node);
            }
        }
    }
    return (struct sight){0};
}
