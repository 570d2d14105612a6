/* Replay. In place of the command, its process runs this same program as a helper, which writes
 * what the command wrote. So replays run in parallel, a full pipe cannot block the tracer, and the
 * units around see the writes like any others. */
#include "tracer.h"
#include <sys/mman.h>

/* The helper's arguments, which the command's own follow. */
enum { MODE = 1, RECORD, PROBE_FOLDER, PROBE_TARGET, PROGRAM, SCRIPT_WORDS, ARGUMENTS };
/* The nanoseconds between two outputs of which one is the newer. */
#define RANK 1000

bool become_helper(struct task *task)
{
    const struct command *command = task->unit->command;
    struct text words = {0};
    append_word(&words, SELF);
    append_word(&words, "--replay");
    append_word(&words, "%s", task->unit->candidate->path);
    append_word(&words, "%s", command->probe.folder);
    append_word(&words, "%s", command->probe.target);
    append_word(&words, "%s", command->program);
    append_word(&words, "%d", command->script_words);
    bool done = run_instead(task->pid, words, true);
    release(&words);
    return done;
}

/* Give the pages that have been read back, so that a blob of any size takes little memory. */
static size_t next_piece(struct text blob, size_t done)
{
    const size_t most = 8 << 20;
    if (done && !blob.room)
        madvise(blob.data + done - most, most, MADV_DONTNEED);
    return blob.size - done < most ? blob.size - done : most;
}

/* Mapped, because the store may drop the file meanwhile. A probe's is a copy, with `room`. */
static bool load_blob(const char *place, const char *name, const struct probe *probe,
                      struct text *blob)
{
    char path[128];
    struct stat status;
    struct hasher hasher;
    snprintf(path, sizeof path, "%s/blobs/%.40s", place, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status))
        return false;
    *blob = (struct text){0};
    if (is_probe(probe) || status.st_size < CHUNK)
        read_all(fd, blob);
    else
        blob->data = mmap(NULL, blob->size = status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (blob->data == MAP_FAILED)
        return false;
    hash_start(&hasher);
    for (size_t done = 0, size; done < blob->size; done += size)
        size = next_piece(*blob, done), hash_add(&hasher, blob->data + done, size);
    personalise(probe, blob->data, blob->size);
    return !strcmp(hash_end(&hasher).hex, name);
}

static bool write_blob(int fd, struct text blob)
{
    for (size_t done = 0, size; done < blob.size; done += size)
        if (size = next_piece(blob, done), !write_all(fd, blob.data + done, size))
            return false;
    return true;
}

/* A file that the command moved into place is written beside it, so nobody sees half of it. */
static const char *place_for(const struct output *output, size_t number)
{
    static char path[PATH_MAX + 64];
    if (output->way != MOVE_HERE || output->kind != REGULAR)
        return output->path;
    snprintf(path, sizeof path, "%.*s.rocstack-%d-%zu",
             (int)(base_name(output->path) - output->path), output->path, getpid(), number);
    return path;
}

static bool restore(const struct output *output, const char *path, struct text blob)
{
    if (output->way >= REPLACE && unlink(path) && errno != ENOENT)
        return false;
    if (output->kind == FOLDER)
        return !mkdir(path, 0700) || errno == EEXIST;
    if (output->kind == LINK)
        return !symlink(blob.data, path);
    if (output->kind == ABSENT)
        return true;
    /* Another command may have appended to it since this one was looked up. */
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (output->way == APPEND ? O_APPEND : O_TRUNC);
    int fd = open(path, flags, output->mode);
    return fd >= 0 && write_blob(fd, blob) && !close(fd);
}

static bool finish(const struct output *output, const char *path, int64_t start)
{
    if (output->kind != LINK && chmod(path, output->mode))
        return false;
    int64_t mtime = output->dated ? output->time : start + (output->time + 1) * RANK;
    int64_t fraction = (mtime % SECOND + SECOND) % SECOND;
    struct timespec time = {(mtime - fraction) / SECOND, fraction};
    return !utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) &&
           (path == output->path || !rename(path, output->path));
}

static int fail(const struct output *output)
{
    fprintf(stderr, "rocstack: cannot write %s: %s\n", output->path ? output->path : "the output",
            strerror(errno));
    return 1;
}

/* As after a real run, the outputs are newer than all that was there before and than the folders
 * that they were made in, have their own order, and are no newer than what comes next. The clock
 * that dates files lags, so that takes a wait. */
static int replay(const struct output *outputs, const struct text *blobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (outputs[i].path && !restore(&outputs[i], place_for(&outputs[i], i), blobs[i]))
            return fail(&outputs[i]);
    int64_t start = time_by(CLOCK_REALTIME) / RANK * RANK, end = 0;
    for (size_t i = count; i--;) {
        if (!outputs[i].path || outputs[i].kind == ABSENT)
            continue;
        if (!finish(&outputs[i], place_for(&outputs[i], i), start))
            return fail(&outputs[i]);
        end = start + (count + 1) * RANK;
    }
    /* Not for ever, should the clock be set back. */
    for (int tries = 0; now() < end && tries < 1000; tries++)
        usleep(1000);
    for (size_t i = 0; i < count; i++)
        if (!outputs[i].path && !write_blob(outputs[i].fd, blobs[i]))
            return fail(&outputs[i]);
    return 0;
}

static int run_command(char **argv)
{
    execv(argv[PROGRAM], argv + ARGUMENTS + atoi(argv[SCRIPT_WORDS]));
    perror(argv[PROGRAM]);
    return 127;
}

int helper_main(char **argv)
{
    struct probe probe;
    snprintf(probe.folder, sizeof probe.folder, "%s", argv[PROBE_FOLDER]);
    snprintf(probe.target, sizeof probe.target, "%s", argv[PROBE_TARGET]);
    struct record *record = load_record(argv[RECORD], &probe, false);
    const struct output *outputs = record ? (struct output *)record->outputs.data : NULL;
    size_t count = record ? record->outputs.size / sizeof *outputs : 0;
    struct text *blobs = allocate(count * sizeof *blobs);
    bool usable = record;
    for (size_t i = 0; usable && i < count; i++)
        if (outputs[i].kind == REGULAR || outputs[i].kind == LINK)
            usable = outputs[i].blob && (load_blob(STORE, outputs[i].blob, &probe, &blobs[i]) ||
                                         load_blob(NEW_WORK, outputs[i].blob, &probe, &blobs[i]));
    if (!usable)
        return run_command(argv);
    /* This look-up tells the tracer that the command is replayed. */
    (void)!access(ACCEPT, F_OK);
    /* Only the command knows what it does when its reader has left. */
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    while (count && !outputs->path && write_blob(outputs->fd, *blobs))
        outputs++, blobs++, count--;
    signal(SIGPIPE, handler);
    if (count && !outputs->path)
        return errno == EPIPE ? run_command(argv) : fail(outputs);
    return replay(outputs, blobs, count);
}
