/* Replay. In place of the command, its process runs this same program as a helper, which writes
 * what the command wrote. So replays run in parallel, a full pipe cannot block the tracer, and the
 * units around see the writes like any others. */
#include "tracer.h"
#include <sys/ptrace.h>
#include <sys/user.h>

/* The helper's arguments, which the command's own follow. */
enum { MODE = 1, RECORD, PROBE_FOLDER, PROBE_TARGET, PROGRAM, SCRIPT_WORDS, ARGUMENTS };

#ifdef __x86_64__
static bool poke(pid_t pid, uint64_t address, const void *data, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(long)) {
        long word = 0;
        memcpy(&word, (char *)data + done, size - done < sizeof word ? size - done : sizeof word);
        if (ptrace(PTRACE_POKEDATA, pid, address + done, word))
            return false;
    }
    return true;
}

/* The process stands before the first instruction of its new program, with argc, argv and envp on
 * its stack. Our own arguments go in front of that argv, and the instruction becomes an execve. */
bool become_helper(struct task *task)
{
    static const unsigned char code[] = {
        0xb8, 59,  0, 0, 0, 0x0f, 0x05, /* execve() */
        0xbf, 127, 0, 0, 0,             /* and if that fails, */
        0xb8, 231, 0, 0, 0, 0x0f, 0x05, /* exit_group(127) */
    };
    const unsigned long long_mode = 0x33;
    const struct command *command = &task->unit->command;
    const struct record *record = task->unit->candidate;
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, task->pid, 0, &registers) || registers.cs != long_mode)
        return false;
    long argc = ptrace(PTRACE_PEEKDATA, task->pid, registers.rsp, 0);
    struct text words = {0};
    append_word(&words, SELF);
    append_word(&words, record->other_flags ? "--compare" : "--replay");
    append_word(&words, "%s", record->path);
    append_word(&words, "%s", command->probe.folder);
    append_word(&words, "%s", command->probe.target);
    append_word(&words, "%s", command->program);
    append_word(&words, "%d", command->script_words);
    uint64_t pointers[ARGUMENTS], *pointer = pointers;
    uint64_t argv = registers.rsp + sizeof argc - sizeof pointers;
    uint64_t strings = (argv - words.size - sizeof argc) & -sizeof argc;
    EACH_WORD(word, words)
        *pointer++ = strings + (word - words.data);
    registers.rdi = strings;
    registers.rsi = argv;
    registers.rdx = registers.rsp + (argc + 2) * sizeof argc;
    registers.rsp = strings;
    bool done = argc > 0 && poke(task->pid, strings, words.data, words.size) &&
                poke(task->pid, registers.rip, code, sizeof code);
    release(&words);
    /* From here on the command cannot run any more. These fail only if the process is dead. */
    return done && poke(task->pid, argv, pointers, sizeof pointers) &&
           !ptrace(PTRACE_SETREGS, task->pid, 0, &registers);
}
#else
bool become_helper(struct task *task)
{
    (void)task;
    return false;
}
#endif

static bool load_blob(const char *name, const struct probe *probe, struct text *content)
{
    static const char *const places[] = {STORE, NEW_WORK};
    for (size_t i = 0; name && i < COUNT(places); i++) {
        char path[128];
        snprintf(path, sizeof path, "%s/blobs/%.40s", places[i], name);
        if (read_file(path, content) &&
            !strcmp(digest_of(content->data, content->size).hex, name)) {
            personalise(probe, content->data, content->size);
            return true;
        }
    }
    return false;
}

static bool restore(const struct output *output, struct text content)
{
    if (!output->path)
        return write_all(output->fd, content.data, content.size);
    if (output->replaces && unlink(output->path) && errno != ENOENT)
        return false;
    if (output->kind == FOLDER)
        return !mkdir(output->path, 0700) || errno == EEXIST;
    if (output->kind == LINK)
        return !symlink(content.data, output->path);
    if (output->kind == ABSENT)
        return true;
    int fd = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, output->mode);
    return fd >= 0 && write_all(fd, content.data, content.size) && !close(fd);
}

static bool finish(const struct output *output)
{
    struct stat status;
    if (!output->path || output->kind == ABSENT)
        return true;
    if (output->kind != LINK &&
        (stat(output->path, &status) ||
         ((status.st_mode & 07777) != output->mode && chmod(output->path, output->mode))))
        return false;
    if (output->mtime == NO_TIME)
        return true;
    int64_t fraction = (output->mtime % SECOND + SECOND) % SECOND;
    struct timespec time = {(output->mtime - fraction) / SECOND, fraction};
    return !utimensat(AT_FDCWD, output->path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
}

static int fail(const struct output *output)
{
    fprintf(stderr, "rocstack: cannot write %s: %s\n", output->path ? output->path : "the output",
            strerror(errno));
    return 1;
}

int helper_main(char **argv)
{
    struct probe probe;
    snprintf(probe.folder, sizeof probe.folder, "%s", argv[PROBE_FOLDER]);
    snprintf(probe.target, sizeof probe.target, "%s", argv[PROBE_TARGET]);
    int script_words = atoi(argv[SCRIPT_WORDS]);
    char **arguments = argv + ARGUMENTS + script_words;
    struct record *record = load_record(argv[RECORD], &probe);
    struct text *blobs = record ? allocate(record->output_count * sizeof *blobs) : NULL;
    bool usable = record;
    for (size_t i = 0; usable && i < record->output_count; i++)
        if (record->outputs[i].kind == REGULAR || record->outputs[i].kind == LINK)
            usable = load_blob(record->outputs[i].blob, &probe, &blobs[i]);
    if (usable && !strcmp(argv[MODE], "--compare"))
        usable = preprocesses_alike(argv[PROGRAM], arguments, script_words, record, blobs);
    if (!usable) {
        execv(argv[PROGRAM], arguments);
        perror(argv[PROGRAM]);
        return 127;
    }
    /* This look-up tells the tracer that the command is replayed. */
    (void)!access(ACCEPT, F_OK);
    for (size_t i = 0; i < record->output_count; i++)
        if (!restore(&record->outputs[i], blobs[i]))
            return fail(&record->outputs[i]);
    for (size_t i = record->output_count; i--;)
        if (!finish(&record->outputs[i]))
            return fail(&record->outputs[i]);
    return 0;
}
