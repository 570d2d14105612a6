/* The descriptors that a command inherits. */
#include "tracer.h"
#include <dirent.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/sysmacros.h>

static bool read_details(pid_t pid, int fd, int64_t *position, unsigned *flags)
{
    char text[128] = "";
    int info = open(proc_path(pid, "fdinfo", fd), O_RDONLY | O_CLOEXEC);
    bool known = info >= 0 && read(info, text, sizeof text - 1) > 0 &&
                 sscanf(text, "pos: %" SCNd64 " flags: %o", position, flags) == 2;
    if (info >= 0)
        close(info);
    return known;
}

bool is_nonblocking(pid_t pid, int fd)
{
    int64_t position;
    unsigned flags;
    return !read_details(pid, fd, &position, &flags) || flags & O_NONBLOCK;
}

/* make gives such a pipe to all of its parallel jobs but one. */
static bool is_drained_pipe(const char *path)
{
    struct pollfd end = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), POLLIN, 0};
    bool drained = end.fd >= 0 && poll(&end, 1, 0) == 1 && end.revents == POLLHUP;
    if (end.fd >= 0)
        close(end.fd);
    return drained;
}

static struct descriptor examine(pid_t pid, int fd)
{
    struct descriptor found = {.fd = fd, .use = UNUSUAL};
    struct stat status;
    unsigned flags;
    if (stat(proc_path(pid, "fd", fd), &status))
        return found;
    found.device = status.st_dev, found.inode = status.st_ino;
    found.is_pipe = S_ISFIFO(status.st_mode);
    if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3))
        return found.use = EMPTY, found;
    if (!read_details(pid, fd, &found.position, &flags) ||
        !(found.is_pipe || S_ISREG(status.st_mode)))
        return found;
    /* A replay could not move a shared offset, so only a file that is at its end will do. CMake
     * leaks such a descriptor, of the script with the command, to each link. */
    bool at_end = !found.is_pipe && found.position == status.st_size;
    if ((flags & O_ACCMODE) == O_WRONLY)
        found.use = found.is_pipe      ? PIPE_OUT
                    : flags & O_APPEND ? APPENDING
                    : at_end           ? WRITING
                                       : UNUSUAL;
    else if ((flags & O_ACCMODE) == O_RDONLY && at_end && status.st_nlink)
        found.use = READ_TO_END;
    else if (!fd && found.is_pipe && is_drained_pipe(proc_path(pid, "fd", fd)))
        found.use = EMPTY;
    else
        found.use = INPUT;
    return found;
}

bool read_descriptors(pid_t pid, struct text *descriptors)
{
    DIR *folder = opendir(proc_path(pid, "fd", -1));
    if (!folder)
        return false;
    descriptors->size = 0;
    for (struct dirent *name; (name = readdir(folder));)
        if (*name->d_name != '.') {
            struct descriptor descriptor = examine(pid, atoi(name->d_name));
            append(descriptors, &descriptor, sizeof descriptor);
        }
    closedir(folder);
    return true;
}

/* Seeks are too frequent to stop at. What a file holds in the end shows them. */
bool sinks_hold_what_was_written(const struct unit *unit)
{
    bool same = true;
    for (const struct sink *sink = unit->sinks; same && sink < unit->sinks + unit->sink_count;
         sink++) {
        struct text content = {0};
        same = sink->reader < 0 ||
               (lseek(sink->reader, sink->descriptor.position, SEEK_SET) >= 0 &&
                read_all(sink->reader, &content) && content.size == sink->written.size &&
                (!content.size || !memcmp(content.data, sink->written.data, content.size)));
        release(&content);
    }
    return same;
}
