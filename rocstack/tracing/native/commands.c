/* The start of a program: its process gets its labels, and perhaps a key and a unit. */
#include "tracer.h"
#include <dirent.h>
#include <inttypes.h>
#include <link.h>
#include <poll.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

/* make gives such a pipe to all of its parallel jobs but one. */
static bool is_drained_pipe(const char *path)
{
    struct pollfd end = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), POLLIN, 0};
    bool drained = end.fd >= 0 && poll(&end, 1, 0) == 1 && end.revents == POLLHUP;
    if (end.fd >= 0)
        close(end.fd);
    return drained;
}

/* A replay could not move a shared offset, so only a file that is at its end will do. CMake leaks
 * such a descriptor, of the script with the command, to each link. */
static const char *add_readable(struct unit *unit, int fd, const struct stat *status, bool at_end,
                                struct text *key)
{
    struct node *node = node_of_descriptor(&(struct task){.pid = unit->top}, fd);
    if (!node || !at_end || fd >= 64 || node->state.kind != REGULAR ||
        node->state.inode != status->st_ino)
        return lasting("could read from ", node ? node->path : "a pipe or a socket");
    append_word(key, "%d read %s", fd, node->path);
    unit->command.inherited_files |= UINT64_C(1) << fd;
    return NULL;
}

static const char *add_descriptor(struct unit *unit, int fd, struct text *key)
{
    static struct text info;
    struct stat status;
    int64_t position;
    unsigned flags;
    if (stat(proc_path(unit->top, "fd", fd), &status))
        return "has a descriptor that cannot be examined";
    if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3)) {
        append_word(key, "%d empty", fd);
        return NULL;
    }
    if (!read_file(proc_path(unit->top, "fdinfo", fd), &info) ||
        sscanf(info.data, "pos: %" SCNd64 " flags: %o", &position, &flags) != 2)
        return "has a descriptor that cannot be examined";
    bool is_pipe = S_ISFIFO(status.st_mode);
    if (!fd && is_pipe && is_drained_pipe(proc_path(unit->top, "fd", fd))) {
        append_word(key, "%d empty", fd);
        return NULL;
    }
    if ((flags & O_ACCMODE) != O_WRONLY)
        return add_readable(unit, fd, &status,
                            (flags & O_ACCMODE) == O_RDONLY && position == status.st_size, key);
    if (!is_pipe && !S_ISREG(status.st_mode))
        return "writes to a device";
    struct sink *sink = unit->sinks, *end = sink + unit->sink_count;
    while (sink < end && (sink->device != status.st_dev || sink->inode != status.st_ino))
        sink++;
    bool seekable = !is_pipe && !(flags & O_APPEND);
    if (sink == end) {
        if (unit->sink_count == MOST_SINKS)
            return "inherits too many descriptors";
        *sink = (struct sink){fd, -1, status.st_dev, status.st_ino, position, {0}};
        unit->sink_count++;
        /* Seeks are too frequent to stop at. What the file holds in the end shows them. */
        if (seekable && (position != status.st_size ||
                         (sink->reader = open(proc_path(unit->top, "fd", fd),
                                              O_RDONLY | O_CLOEXEC)) < 0))
            return "writes into the middle of a file";
    }
    append_word(key, "%d %s %d %" PRId64, fd, is_pipe ? "pipe" : "file", sink->fd,
                seekable ? position : -1);
    return NULL;
}

static const char *add_descriptors(struct unit *unit, struct text *key)
{
    DIR *folder = opendir(proc_path(unit->top, "fd", -1));
    const char *obstacle = folder ? NULL : "has a descriptor that cannot be examined";
    for (struct dirent *name; !obstacle && (name = readdir(folder));)
        if (*name->d_name != '.')
            obstacle = add_descriptor(unit, atoi(name->d_name), key);
    if (folder)
        closedir(folder);
    return obstacle;
}

static struct digest key_with(struct command *command, struct text circumstances,
                              struct text arguments, bool for_family)
{
    struct text key = {0};
    append_word(&key, "%d %zu %zu", for_family, circumstances.size, arguments.size);
    append(&key, circumstances.data, circumstances.size);
    append(&key, arguments.data, arguments.size);
    add_variables(&key, command, for_family);
    anonymise(&command->probe, key.data, key.size);
    struct digest digest = digest_of(key.data, key.size);
    release(&key);
    return digest;
}

/* Returns why the command cannot have a key, or NULL. */
const char *make_key(struct unit *unit)
{
    static struct utsname kernel;
    static struct text status;
    struct command *command = &unit->command;
    struct text circumstances = {0}, shared = {0};
    const char *mask;
    if (!read_file(proc_path(unit->top, "environ", -1), &command->environment) ||
        !read_file(proc_path(unit->top, "status", -1), &status) ||
        !(mask = strstr(status.data, "\nUmask:")) || (!*kernel.machine && uname(&kernel)))
        return "cannot be examined";
    append_word(&circumstances, METHOD " %s %d %.12s", kernel.machine, (int)geteuid(), mask + 1);
    append_word(&circumstances, "%s", command->program);
    append_word(&circumstances, "%s", command->cwd->path);
    const char *obstacle = add_descriptors(unit, &circumstances);
    command->family = command->key = key_with(command, circumstances, command->arguments, false);
    if (family_arguments(command, &shared))
        command->family = key_with(command, circumstances, shared, true);
    release(&circumstances);
    release(&shared);
    return obstacle;
}

static uint64_t loader_address(pid_t pid)
{
    static struct text vector;
    read_file(proc_path(pid, "auxv", -1), &vector);
    for (size_t i = 0; (i + 1) * sizeof(ElfW(auxv_t)) <= vector.size; i++)
        if (((ElfW(auxv_t) *)vector.data)[i].a_type == AT_BASE)
            return ((ElfW(auxv_t) *)vector.data)[i].a_un.a_val;
    return 0;
}

static void note_start(struct task *task, const struct command *command, const struct node *binary)
{
    char path[2 * PATH_MAX];
    int words = 0;
    note_program(task, AT_FDCWD, command->program, &words);
    const char *name = command->program + (starts_with(command->program, "./") ? 2 : 0);
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : command->cwd->path, name);
    note(task, node_at(path), EXECUTED);
    if (!is_recording(task))
        return;
    task->loader = loader_address(task->pid);
    node_of_descriptor(task, AT_FDCWD);
    for (int fd = 0; fd < 64; fd++) {
        struct node *file;
        if (command->inherited_files >> fd & 1 && (file = node_of_descriptor(task, fd)))
            note(task, file, CHECKED | READ);
    }
    /* No call shows that a program asks the processor what it can do. These are likely to. */
    bool asks = !binary->fixed;
    EACH_WORD(argument, command->arguments)
        asks |= ends_with(argument, "=native") || *argument == '@';
    if (asks)
        note_fact(task, "", "processor");
    note_selection(task, command, binary);
}

/* Given no target, hipcc looks for a GPU with a Python script, which lists /usr/bin. Any package
 * with a program then outdates hipcc's record, but not that of the compiler behind it. */
static bool may_nest(const struct unit *outer, const struct command *inner)
{
    if (outer->command.role != TOOLCHAIN)
        return true;
    bool compares_flags = outer->candidate && !outer->damaged;
    return is_wrapper(&outer->command) && !compares_flags && inner->role == TOOLCHAIN &&
           !is_wrapper(inner);
}

static bool may_open_unit(const struct task *task, const struct command *command)
{
    enum role role = command->role;
    if (blind || !(policy.records || policy.replays) || (role != TOOLCHAIN && role != GENERATOR))
        return false;
    /* The step itself may be a test, which has to run. */
    if ((task->is_step && role != TOOLCHAIN) || task->next_program_by_fd)
        return false;
    return !task->unit || may_nest(task->unit, command);
}

static bool read_command(struct task *task, struct command *command, struct node **binary)
{
    struct task onlooker = {.pid = task->pid, .labels = task->labels};
    if (!command->program)
        return false;
    struct node *file = resolve(&onlooker, AT_FDCWD, command->program, true);
    *binary = note_program(&onlooker, AT_FDCWD, command->program, &command->script_words);
    command->cwd = node_of_descriptor(&onlooker, AT_FDCWD);
    if (!file || !*binary || !command->cwd ||
        !read_file(proc_path(task->pid, "cmdline", -1), &command->arguments))
        return false;
    command->role = role_of(base_name(command->program), file, *binary);
    if (command->role == TOOLCHAIN)
        find_probe(&command->probe, command->cwd->path, command->arguments);
    return true;
}

void on_exec(struct task *task)
{
    if (task->stage == BECOMING_HELPER) {
        task->stage = CHECKING;
        return;
    }
    /* A helper that cannot replay runs the command after all, in the unit that is already open. */
    bool declined = task->stage == CHECKING;
    struct unit *unit = allocate(sizeof *unit);
    struct command *command = &unit->command;
    struct node *binary;
    unit->top = task->pid;
    command->program = task->next_program;
    task->next_program = NULL;
    task->stage = RUNNING;
    task->loader = task->seeds = task->uses_numa = 0;
    if (!read_command(task, command, &binary)) {
        obstruct(task, "runs a program that cannot be examined");
        free_unit(unit);
        return;
    }
    uint64_t phase = phase_started_by(command->program);
    task->labels |= phase | (is_compile(command) ? COMPILE_LABEL : 0);
    if (phase || command->role == UNREPEATABLE)
        obstruct(task, "runs a program that acts on times or on chance, or leads a build");
    bool opens = !declined && !phase && may_open_unit(task, command);
    const char *obstacle = opens ? make_key(unit) : NULL;
    if (obstacle && command->role == TOOLCHAIN)
        report('T', 0, obstacle);
    if (opens && !obstacle)
        open_unit(task, unit);
    if (declined)
        restart_unit(task->unit);
    note_start(task, command, binary);
    if (task->unit != unit)
        free_unit(unit);
    else if ((unit->candidate = find_record(unit)) && become_helper(task))
        task->stage = BECOMING_HELPER;
}
