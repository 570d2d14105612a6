/* A command's key: all that it starts with. Every variable counts, but for those named here. */
#include "tracer.h"
#include <inttypes.h>
#include <linux/kcmp.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* No output may depend on the job count. */
static const char job_variables[] = "JOBS CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL";
/* With these, dpkg and debhelper tell debian/rules which packages to make, and what to skip. A
 * compiler reads them only if a spec file tells it to, and they are then an input after all. */
static const char selecting_variables[] =
    "DEB_BUILD_PROFILES DH_INTERNAL_OPTIONS DH_INTERNAL_OVERRIDE";
static const char selecting_options[] = "nocheck nodoc";

static void add_words(struct text *key, struct text *left_out, const char *name, const char *value,
                      bool is_tool)
{
    bool has_selection = is_tool && !strcmp(name, "DEB_BUILD_OPTIONS");
    char *words = copy_of(value);
    append(key, name, strlen(name));
    append_word(left_out, "%s=%s", name, value);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        bool counts_jobs = starts_with(word, "-j") || starts_with(word, "parallel=") ||
                           starts_with(word, "--jobserver-");
        if (*word && !counts_jobs && !(has_selection && is_among(word, selecting_options))) {
            append(key, " ", 1);
            append(key, word, strlen(word));
        }
    }
    append(key, "", 1);
    free(words);
}

/* By name, and else by place: of two variables with one name, a program gets the first. */
static int by_name(const void *first, const void *second)
{
    const char *one = *(char *const *)first, *other = *(char *const *)second;
    int order = strncmp(one, other, strcspn(one, "=") + 1);
    return order ? order : one < other ? -1 : 1;
}

static void add_variables(struct text *key, struct command *command)
{
    bool is_tool = command->role == TOOLCHAIN;
    struct text left_out = {0}, list = {0};
    EACH_WORD(variable, command->environment)
        append(&list, &variable, sizeof variable);
    /* make hands them on in the order of a hash table, which one more of them can change. */
    if (list.size)
        qsort(list.data, list.size / sizeof(char *), sizeof(char *), by_name);
    EACH(char *, variable, list) {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*variable, "="), *variable);
        bool counts = !is_among(name, job_variables) &&
                      !(is_tool && is_among(name, selecting_variables));
        if (is_among(name, "MAKEFLAGS MFLAGS DEB_BUILD_OPTIONS") && (*variable)[strlen(name)])
            add_words(key, &left_out, name, *variable + strlen(name) + 1, is_tool);
        else
            append(counts ? key : &left_out, *variable, strlen(*variable) + 1);
    }
    command->left_out = digest_of(left_out.data, left_out.size);
    release(&left_out);
    release(&list);
}

static const char *add_sink(struct unit *unit, const struct descriptor *descriptor,
                            struct text *key)
{
    struct sink *sink = unit->sinks, *end = sink + unit->sink_count;
    while (sink < end && (sink->descriptor.device != descriptor->device ||
                          sink->descriptor.inode != descriptor->inode))
        sink++;
    if (sink == unit->sinks + COUNT(unit->sinks))
        return "inherits too many descriptors";
    /* A replay prints all through the first, so the two have to share their offset. */
    if (sink < end && (descriptor->use == WRITING || sink->descriptor.use == WRITING) &&
        syscall(SYS_kcmp, unit->top, unit->top, KCMP_FILE, sink->descriptor.fd, descriptor->fd))
        return "inherits a file that may have been opened twice";
    if (sink == end) {
        *sink = (struct sink){*descriptor, -1, {0}};
        unit->sink_count++;
        if (descriptor->use == WRITING &&
            (sink->reader = open(proc_path(unit->top, "fd", descriptor->fd),
                                 O_RDONLY | O_CLOEXEC)) < 0)
            return "writes to a file that cannot be read";
    }
    append_word(key, "%d %d %d %" PRId64, descriptor->fd, descriptor->use, sink->descriptor.fd,
                descriptor->use == WRITING ? descriptor->position : -1);
    return NULL;
}

static const char *add_descriptor(struct unit *unit, const struct descriptor *descriptor,
                                  struct text *key)
{
    if (descriptor->use == UNUSUAL)
        return "inherits a device, a socket or the middle of a file";
    if (descriptor->use >= PIPE_OUT)
        return add_sink(unit, descriptor, key);
    struct node *file = descriptor->use == EMPTY ? NULL
                                                 : node_of_descriptor(unit->top, descriptor->fd);
    if (descriptor->use == INPUT || (descriptor->use == READ_TO_END && !file))
        return lasting("could read from ", file ? file->path : "a pipe");
    append_word(key, "%d read %s", descriptor->fd, file ? file->path : "nothing");
    return NULL;
}

/* Those that the build has set. The machine's own are left out. */
static void add_limits(struct text *key, pid_t pid)
{
    static const int resources[] = {RLIMIT_AS,  RLIMIT_DATA,   RLIMIT_STACK,
                                    RLIMIT_CPU, RLIMIT_NOFILE, RLIMIT_FSIZE};
    for (size_t i = 0; i < COUNT(resources); i++) {
        struct rlimit ours = {0}, theirs = {0};
        getrlimit(resources[i], &ours);
        prlimit(pid, resources[i], NULL, &theirs);
        if (theirs.rlim_cur != ours.rlim_cur || theirs.rlim_max != ours.rlim_max)
            append_word(key, "limit %zu %" PRIu64 " %" PRIu64, i, (uint64_t)theirs.rlim_cur,
                        (uint64_t)theirs.rlim_max);
    }
}

/* The umask, and whether SIGCHLD is ignored: a driver then cannot learn how its parts ended. */
static bool add_status(struct text *key, pid_t pid)
{
    struct text status = {0};
    read_file(proc_path(pid, "status", -1), &status);
    const char *mask = strstr(status.data, "\nUmask:"), *ignored = strstr(status.data, "\nSigIgn:");
    bool known = mask && ignored;
    if (known)
        append_word(key, "%.12s %d", mask,
                    (int)(strtoull(ignored + strlen("\nSigIgn:"), NULL, 16) >> (SIGCHLD - 1) & 1));
    release(&status);
    return known;
}

/* Returns why the command cannot have a key, or NULL. */
const char *make_key(struct unit *unit)
{
    struct command *command = unit->command;
    struct text key = {0};
    const char *obstacle = NULL;
    append_word(&key, METHOD " %d %d %zu %zu", command->role, (int)geteuid(),
                command->arguments.size, command->descriptors.size);
    append_word(&key, "%s", command->program);
    append_word(&key, "%s", command->cwd->path);
    append(&key, command->arguments.data, command->arguments.size);
    if (!command->arguments.size || !add_status(&key, unit->top))
        obstacle = "cannot be examined";
    EACH(struct descriptor, descriptor, command->descriptors)
        obstacle = obstacle ? obstacle : add_descriptor(unit, descriptor, &key);
    add_limits(&key, unit->top);
    add_variables(&key, command);
    anonymise(&command->probe, key.data, key.size);
    command->key = digest_of(key.data, key.size);
    release(&key);
    return obstacle;
}
