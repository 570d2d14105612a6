/* Memory, text and files. */
#include "tracer.h"
#include <stdarg.h>

void *resize(void *memory, size_t size)
{
    if (!(memory = realloc(memory, size ? size : 1)))
        abort();
    return memory;
}

void *allocate(size_t size)
{
    return memset(resize(NULL, size), 0, size);
}

char *copy_of(const char *string)
{
    return strcpy(resize(NULL, strlen(string) + 1), string);
}

static void reserve(struct text *text, size_t more)
{
    if (text->size + more >= text->room) {
        text->room = 2 * text->size + more + 64;
        text->data = resize(text->data, text->room);
    }
}

void append(struct text *text, const void *data, size_t size)
{
    reserve(text, size);
    if (size)
        memcpy(text->data + text->size, data, size);
    text->data[text->size += size] = 0;
}

void append_word(struct text *text, const char *format, ...)
{
    for (size_t size = 256;;) {
        va_list values;
        reserve(text, size + 1);
        va_start(values, format);
        size = vsnprintf(text->data + text->size, text->room - text->size, format, values) + 1;
        va_end(values);
        if (text->size + size < text->room) {
            text->data[text->size += size] = 0;
            return;
        }
    }
}

void release(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

bool read_all(int fd, struct text *text)
{
    ssize_t size;
    do {
        reserve(text, 8192);
        size = read(fd, text->data + text->size, text->room - text->size - 1);
        text->data[text->size += size > 0 ? size : 0] = 0;
    } while (size > 0 || (size < 0 && errno == EINTR));
    return !size;
}

bool read_file(const char *path, struct text *text)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    text->size = 0;
    append(text, "", 0);
    if (fd < 0)
        return false;
    bool whole = read_all(fd, text);
    close(fd);
    return whole;
}

bool write_all(int fd, const void *data, size_t size)
{
    for (const char *rest = data; size;) {
        ssize_t done = write(fd, rest, size);
        if (done >= 0)
            rest += done, size -= done;
        else if (errno == EAGAIN)
            usleep(1000);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static _Thread_local char draft[64];

/* A file to write, of which each thread has one. */
int open_draft(void)
{
    if (!*draft)
        snprintf(draft, sizeof draft, NEW_WORK "/draft-%d", gettid());
    /* To truncate an old one would make ext4 write it out at once. */
    unlink(draft);
    return open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
}

/* Close the draft and give it a path below NEW_WORK, with the folders that this needs. */
bool publish_draft(int fd, const char *path)
{
    char folder[PATH_MAX];
    if (close(fd))
        return false;
    if (!rename(draft, path))
        return true;
    for (const char *end = path + sizeof NEW_WORK; (end = strchr(end + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        mkdir(folder, 0755);
    }
    return !rename(draft, path);
}

/* Whole or not at all. */
bool publish(const char *path, const void *data, size_t size)
{
    int fd = open_draft();
    if (fd >= 0 && write_all(fd, data, size))
        return publish_draft(fd, path);
    if (fd >= 0)
        close(fd);
    return false;
}

bool starts_with(const char *string, const char *start)
{
    return !strncmp(string, start, strlen(start));
}

bool ends_with(const char *string, const char *end)
{
    size_t length = strlen(string), tail = strlen(end);
    return length >= tail && !strcmp(string + length - tail, end);
}

bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

bool is_among(const char *word, const char *spaced_words)
{
    size_t length = strlen(word);
    for (const char *at = spaced_words; length && (at = strstr(at, word)); at++)
        if ((at == spaced_words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

/* For qsort and bsearch, on an array of pointers. */
int compare_words(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* /proc/PID/NAME, or /proc/PID/NAME/FD. The next call overwrites the result. */
const char *proc_path(pid_t pid, const char *name, int fd)
{
    static _Thread_local char path[64];
    snprintf(path, sizeof path, fd < 0 ? "/proc/%d/%s" : "/proc/%d/%s/%d", pid, name, fd);
    return path;
}

int64_t time_by(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* By the clock that dates files: no later change to a file gets an earlier time. */
int64_t now(void)
{
    return time_by(CLOCK_REALTIME_COARSE);
}
