/* The tracer: it wraps one step of a build, reports the paths that the step asks for, and replays
 * the commands whose inputs are known to be the same as in an earlier run. The rules are in
 * docs/reference/method.md. This header says what each file offers to the others. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* tracer.py mounts these. */
#define OWN "/.rocstack"
#define SELF OWN "/tracer/tracer"
#define POLICY OWN "/control/policy"
#define STORE OWN "/store"
#define NEW_WORK OWN "/new"
#define REPORTS OWN "/reports"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SECOND INT64_C(1000000000)
#define NO_TIME INT64_MIN
#define COMPILE_LABEL 1

/* util.c: memory, text and files. */

/* Bytes that grow, always followed by a zero. A list of words has a zero after each. */
struct text {
    char *data;
    size_t size, room;
};
#define EACH_WORD(word, list)                                                \
    for (char *word = (list).data; word && word < (list).data + (list).size; \
         word += strlen(word) + 1)

void *resize(void *memory, size_t size);
void *allocate(size_t size);
char *copy_of(const char *string);
void append(struct text *text, const void *data, size_t size);
void append_word(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void release(struct text *text);
bool read_all(int fd, struct text *text);
bool read_file(const char *path, struct text *text);
bool write_all(int fd, const void *data, size_t size);
bool publish(const char *path, const void *data, size_t size);
bool starts_with(const char *string, const char *start);
bool ends_with(const char *string, const char *end);
bool is_within(const char *path, const char *folder);
bool is_among(const char *word, const char *spaced_words);
int compare_words(const void *one, const void *other);
const char *base_name(const char *path);
const char *proc_path(pid_t pid, const char *name, int fd);
int64_t now(void);

/* blake2b.c */

struct digest {
    char hex[41];
};
struct hasher {
    uint64_t state[8], count;
    unsigned char block[128];
    size_t filled;
};
void hash_start(struct hasher *hasher);
void hash_add(struct hasher *hasher, const void *data, size_t size);
struct digest hash_end(struct hasher *hasher);
struct digest digest_of(const void *data, size_t size);

/* policy.c: what the caller allows. */

extern struct policy {
    bool records, replays;
    int64_t floor_microseconds, epoch;
} policy;
void read_policy(void);
bool may_replay(const char *key, const char *id);
uint64_t phase_started_by(const char *program);

/* paths.c: the tree of every path seen so far. No path in it leads through a link. */

enum kind {
    UNCHECKED = 'u',
    ABSENT = 'a',
    FOLDER = 'd',
    LINK = 'l',
    REGULAR = 'f',
    SPECIAL = 's',
    FACT = 'v', /* No file, but something about the machine; see facts.c. */
};
struct state {
    enum kind kind;
    unsigned mode, links;
    int64_t size, mtime, ctime;
    uint64_t device, inode;
};
struct node {
    struct node *parent, *next;
    struct state state, hashed_state;
    struct digest digest;
    char *target, *interpreter;
    const char *name;
    uint64_t labels, program_labels;
    bool looked, hashed, reported;
    bool fixed;     /* The build cannot change it. */
    bool sealed;    /* Nor can it change what is directly in this folder. */
    bool unsettled; /* It has been removed, moved or given another mode. */
    int script_words;
    const struct record *written_by;
    char path[];
};
struct task;
extern bool blind; /* Some changes to files cannot be seen, so nothing is reused any more. */
struct node *node_at(const char *path);
struct node *child_of(struct node *folder, const char *name, size_t length);
const struct state *look(struct node *node);
const char *lasting(const char *start, const char *end);
bool same_file(const struct state *one, const struct state *other);
struct node *node_of_descriptor(struct task *task, int fd);
struct node *resolve(struct task *task, int folder_fd, const char *path, bool follow);

/* probes.c: the random names in a probe of CMake's. */

struct probe {
    char folder[sizeof "TryCompile-XXXXXX"], target[sizeof "cmTC_xxxxx"];
};
void find_probe(struct probe *probe, const char *cwd, struct text arguments);
bool is_probe(const struct probe *probe);
void anonymise(const struct probe *probe, char *data, size_t size);
void personalise(const struct probe *probe, char *data, size_t size);

/* contents.c and facts.c: what a path holds. */

bool content_digest(struct node *node, const struct probe *probe, struct digest *digest);
bool list_folder(const struct node *folder, struct text *listing);
struct digest listing_digest(struct node *folder, struct text listing,
                             bool (*left_out)(void *, struct node *), void *context);
#define FACTS OWN "/facts"
void note_fact(struct task *task, const char *prefix, const char *name);
struct digest fact_digest(const char *name);
void use_proc(struct task *task, const char *rest);
bool use_device(struct task *task, struct node *node);

/* programs.c and commands.c: what a process has just started to run. */

enum role {
    TOOLCHAIN,    /* Always recorded, as a whole. */
    GENERATOR,    /* Recorded if that is worth it. */
    UTILITY,      /* Recorded only as part of another command. */
    UNREPEATABLE, /* Never recorded, nor is any command around it. */
};
struct command {
    char *program; /* As it was asked for. */
    struct node *cwd;
    struct text arguments, environment;
    int script_words; /* How many of the arguments the kernel has put in for interpreters. */
    uint64_t inherited_files; /* The descriptors of files that it could read, as bits. */
    enum role role;
    struct probe probe;
    struct digest key, family, selection;
};
/* An inherited descriptor that the command can write to. */
struct sink {
    int fd, reader;
    uint64_t device, inode;
    int64_t start;
    struct text written;
};
#define MOST_SINKS 8
struct unit;
struct node *note_program(struct task *task, int folder_fd, const char *path, int *script_words);
enum role role_of(const char *name, const struct node *file, const struct node *binary);
bool is_wrapper(const struct command *command);
bool is_compile(const struct command *command);
const char *make_key(struct unit *unit);
void on_exec(struct task *task);

/* variables.c: which of a command's variables are inputs. */

/* The start of a fact's name. The rest is a digest of the variables that select a Debian build. */
#define SELECTION "selection/"
void add_variables(struct text *key, struct command *command, bool for_family);
void note_selection(struct task *task, const struct command *command, const struct node *binary);

/* units.c: what a command and its descendants have read and written. */

enum use {
    CHECKED = 1, /* Its kind, its mode and a link's target matter. */
    SIZED = 2,
    READ = 4,
    LISTED = 8,
    ASKED = 16, /* It belongs in the report. */
    EXECUTED = 32,
    COMPILED = 64,
    WRITTEN = 128,
    REPLACED = 256, /* The name was given to another file. */
};
enum change { TRUNCATE, MODIFY, REPLACE, MOVE_AWAY };
struct entry {
    struct node *node;
    unsigned uses;
    bool hashed;
    struct state before;
    struct digest digest;
    struct text listing;
};
struct unit {
    struct unit *outer, *next_open;
    pid_t top;
    int tasks;
    struct command command;
    const char *obstacle; /* Why it will leave no record. */
    bool known, replayed, damaged, sets_times;
    struct entry *entries;
    uint32_t *slots;
    size_t count, room;
    struct sink sinks[MOST_SINKS];
    int sink_count;
    struct text turns; /* Of struct turn: the order of the writes to the sinks. */
    int64_t started, nested_microseconds, saved_microseconds;
    struct record *candidate;
};
struct turn {
    int sink;
    size_t size;
};
enum stage { RUNNING, BECOMING_HELPER, CHECKING, REPLAYING };
/* A thread or a process. */
struct task {
    struct task *next;
    pid_t pid;
    bool adopted, held, is_step;
    bool uses_numa; /* libnuma reads /proc/self/status, for the CPUs that it may use. */
    uint64_t labels, loader;
    struct unit *unit;
    enum stage stage;
    int seeds; /* How often its program has opened /dev/urandom. */
    char *next_program;
    bool next_program_by_fd;
    /* A write to a sink, whose result is still to come. */
    struct {
        bool pending, vector;
        uint64_t device, inode, address, count;
    } write;
};
struct entry *find_entry(struct unit *unit, const struct node *node);
bool needs_digest(const struct entry *entry);
bool is_recording(const struct task *task);
void note(struct task *task, struct node *node, unsigned uses);
void note_change(struct task *task, struct node *node, enum change change);
bool is_sink(const struct task *task, uint64_t device, uint64_t inode);
void note_output(struct task *task, const void *data, size_t size);
void obstruct(struct task *task, const char *obstacle);
void go_blind(const char *obstacle);
void open_unit(struct task *task, struct unit *unit);
void restart_unit(struct unit *unit);
void free_unit(struct unit *unit);
void join_units(struct task *task);
void leave_units(struct task *task, int status, int64_t microseconds);

/* record.c and lookup.c: a unit's run, stored and found again. */

struct input {
    enum kind kind;
    unsigned uses, mode;
    int64_t size, mtime;
    const char *digest;
    char *path;
};
/* A path's final state or, with no path, text for the descriptor `fd`. */
struct output {
    enum kind kind;
    bool replaces;
    unsigned mode;
    int fd;
    int64_t mtime;
    const char *path, *blob;
};
struct record {
    char path[256];
    const char *id;
    struct text bytes, arguments;
    int64_t microseconds;
    struct input *inputs;
    struct output *outputs;
    size_t input_count, output_count;
    bool other_flags;
};
const char *record_unit(struct unit *unit, int64_t microseconds);
bool mtime_matters(const struct node *node, const struct state *state, enum role role);
bool claim_for_this_run(const char *id);
struct record *load_record(const char *path, const struct probe *probe);
void free_record(struct record *record);
struct record *find_record(struct unit *unit);
void accept_record(struct task *task);

/* flags.c: compiles that differ only in flags for the preprocessor. */

bool family_arguments(const struct command *command, struct text *arguments);
bool preprocesses_alike(const char *program, char **arguments, int script_words,
                        const struct record *record, const struct text *blobs);

/* replay.c: the helper that a process becomes in place of a command that is replayed. */

#define ACCEPT OWN "/accept"
bool become_helper(struct task *task);
int helper_main(char **argv);

/* calls.c and filter.c: system calls. */

enum action {
    /* On a path. */
    OPEN, OPEN_HOW, CREATE, STAT, ACCESS, EXECUTE, MAKE, REMOVE, RENAME, HARD_LINK, ALTER, DATE,
    ALTER_UNSEEN,
    /* On a descriptor. */
    LIST, WRITE, WRITE_VECTOR, WRITE_UNSEEN, CONNECT,
    /* On neither. */
    SOCKET, KILL, UNAME, UNSUPPORTED, UNSEEN, DEBUG,
};
#define NONE (-1)
#define NO_FOLLOW (-2)
/* A call that stops. `fd`, `path` and `flags` are numbers of arguments, or NONE. In place of
 * flags, NO_FOLLOW says that the call is about a link itself. */
struct rule {
    int number;
    enum action action;
    int fd, path, flags;
};
struct call {
    uint64_t arguments[6], instruction;
    const struct rule *rule;
};
const struct rule *rule_for(uint32_t mark, uint64_t number);
bool install_filter(void);
void on_call(struct task *task, const struct call *call);
void on_write_done(struct task *task, int64_t result);

/* report.c: what trace.py reads. */

bool open_report(const char *path);
void report(char tag, uint64_t number, const char *text);
void report_path(struct node *node, uint64_t labels, bool executed);
void flush_report(void);
void refuse(const char *reason);

/* main.c */

struct task *find_task(pid_t pid);
