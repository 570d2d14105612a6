/* The tree of every path seen so far, and the walk from a path as it was asked for to its node.
 *
 * The tracer shares the build's mounts, so it finds the answer to a call by itself, before the
 * call is made. That spares a second stop for the result. Most answers are already in the tree. */
#include "tracer.h"

#define MOST_HOPS 40

bool blind;
static struct node **buckets, *root;
static size_t bucket_count, node_count;

static struct node **bucket_of(const struct node *folder, const char *name, size_t length)
{
    uint64_t hash = (uintptr_t)folder;
    while (length--)
        hash = (hash ^ (unsigned char)*name++) * 0x100000001b3;
    return &buckets[(hash ^ hash >> 29) & (bucket_count - 1)];
}

static void insert(struct node *node)
{
    struct node **bucket = bucket_of(node->parent, node->name, strlen(node->name));
    node->next = *bucket;
    *bucket = node;
}

static void grow(void)
{
    struct node **old = buckets;
    size_t old_count = bucket_count;
    bucket_count = old_count ? 4 * old_count : 1024;
    buckets = allocate(bucket_count * sizeof *buckets);
    for (size_t i = 0; i < old_count; i++)
        for (struct node *node = old[i], *next; node; node = next)
            next = node->next, insert(node);
    free(old);
}

struct node *child_of(struct node *folder, const char *name, size_t length)
{
    if (node_count >= bucket_count)
        grow();
    struct node *node = *bucket_of(folder, name, length);
    for (; node; node = node->next)
        if (node->parent == folder && !strncmp(node->name, name, length) && !node->name[length])
            return node;
    size_t start = folder == root ? 0 : strlen(folder->path);
    node = allocate(sizeof *node + start + length + 2);
    memcpy(node->path, folder->path, start);
    node->path[start] = '/';
    node->name = memcpy(node->path + start + 1, name, length);
    node->parent = folder;
    node_count++;
    insert(node);
    return node;
}

/* The node with that name, whatever is there. */
struct node *node_at(const char *path)
{
    if (!root) {
        root = allocate(sizeof *root + 2);
        root->name = strcpy(root->path, "/");
    }
    struct node *node = root;
    for (size_t length; *(path += strspn(path, "/")); path += length)
        node = child_of(node, path, length = strcspn(path, "/"));
    return node;
}

/* The two strings as one, which lasts as the name of a node does. For the texts of obstacles. */
const char *lasting(const char *start, const char *end)
{
    char text[160];
    snprintf(text, sizeof text, "%s%s", start, end);
    return child_of(node_at(OWN), text, strlen(text))->name;
}

/* A folder stays as it is until some process removes, moves or changes it or one above it. */
static bool is_settled(const struct node *node)
{
    for (; node; node = node->parent)
        if (node->unsettled || !node->looked || node->state.kind != FOLDER)
            return false;
    return !blind;
}

static bool is_closed_to_us(const struct node *folder, uid_t owner)
{
    if (is_among(folder->path, "/build /proc /sys /dev " OWN) || !access(folder->path, W_OK))
        return false;
    return errno == EROFS || owner != geteuid();
}

/* Bring the node's state up to date. */
const struct state *look(struct node *node)
{
    struct state *state = &node->state;
    struct stat status;
    if (node->fixed || state->kind == FACT || is_settled(node))
        return state;
    if (starts_with(node->path, FACTS "/")) {
        state->kind = FACT;
        return state;
    }
    if (node->parent && !node->parent->looked)
        look(node->parent);
    node->looked = true;
    node->fixed = !node->parent || node->parent->sealed;
    if (lstat(node->path, &status)) {
        *state = (struct state){.kind = ABSENT};
        return state;
    }
    *state = (struct state){
        .kind = S_ISDIR(status.st_mode)   ? FOLDER
                : S_ISREG(status.st_mode) ? REGULAR
                : S_ISLNK(status.st_mode) ? LINK
                                          : SPECIAL,
        .mode = status.st_mode,
        .links = status.st_nlink,
        .size = status.st_size,
        .mtime = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
        .ctime = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec,
        .device = status.st_dev,
        .inode = status.st_ino,
    };
    if (state->kind == FOLDER)
        node->fixed = node->sealed = node->fixed && is_closed_to_us(node, status.st_uid);
    if (state->kind == LINK) {
        char target[PATH_MAX];
        ssize_t length = readlink(node->path, target, sizeof target - 1);
        target[length < 0 ? 0 : length] = 0;
        free(node->target);
        node->target = copy_of(target);
    }
    return state;
}

bool same_file(const struct state *one, const struct state *other)
{
    return one->kind == other->kind && one->device == other->device &&
           one->inode == other->inode && one->size == other->size && one->mtime == other->mtime &&
           one->ctime == other->ctime;
}

static void pass(struct task *task, struct node *node, unsigned uses)
{
    look(node);
    note(task, node, uses);
}

static void pass_down_to(struct task *task, struct node *node)
{
    if (node->parent) {
        pass_down_to(task, node->parent);
        pass(task, node, CHECKED);
    }
}

static struct node *behind_proc_link(struct task *task, const char *link)
{
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length <= 0 || path[0] != '/')
        return NULL;
    path[length] = 0;
    struct node *node = node_at(path);
    if (!is_within(path, "/proc"))
        pass_down_to(task, node);
    return node;
}

/* What a descriptor or AT_FDCWD stands for; NULL for a pipe and the like. */
struct node *node_of_descriptor(struct task *task, int fd)
{
    if (fd < 0 && fd != AT_FDCWD)
        return NULL;
    return behind_proc_link(task, proc_path(task->pid, fd == AT_FDCWD ? "cwd" : "fd", fd));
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
            *rest += length;
            return behind_proc_link(task, proc_path(pid, name, fd));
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
    note(task, node, ASKED);
}

/* Walk as the kernel will, and note all on the way. NULL if the walk ends before the last name. */
struct node *resolve(struct task *task, int folder_fd, const char *path, bool follow)
{
    static char buffers[2][4 * PATH_MAX];
    struct node *node = *path == '/' ? node_at("/") : node_of_descriptor(task, folder_fd);
    for (int hops = 0; node;) {
        if (is_within(node->path, "/proc")) {
            char *joined = buffers[++hops % 2];
            snprintf(joined, sizeof *buffers, "%s%s%s", node->path + strlen("/proc"),
                     *path && *path != '/' ? "/" : "", path);
            path = joined;
            node = hops > MOST_HOPS ? NULL : cross_proc(task, &path, follow);
            continue;
        }
        path += strspn(path, "/");
        if (!*path) {
            if (!node->parent)
                look(node);
            note(task, node, CHECKED | ASKED);
            return node;
        }
        if (node->parent && node->state.kind != FOLDER) {
            note(task, node, node->state.kind == ABSENT ? CHECKED : CHECKED | ASKED);
            ask_in_vain(task, node, path);
            return NULL;
        }
        const char *name = path;
        size_t length = strcspn(name, "/");
        path += length;
        if (length == 2 && starts_with(name, "..")) {
            note(task, node, ASKED);
            node = node->parent ? node->parent : node;
        } else if (length != 1 || *name != '.') {
            node = child_of(node, name, length);
            if (!strcmp(node->path, "/proc"))
                continue;
            pass(task, node, CHECKED);
            if (node->state.kind == LINK && (follow || *path)) {
                note(task, node, ASKED);
                char *joined = buffers[++hops % 2];
                if (hops > MOST_HOPS)
                    return NULL;
                snprintf(joined, sizeof *buffers, "%s%s", node->target, path);
                path = joined;
                node = *path == '/' ? node_at("/") : node->parent;
            }
        }
    }
    return NULL;
}
