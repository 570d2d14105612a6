/* The tracer: it wraps one step of a build, reports the paths that the step asks for, and replays
 * the commands whose inputs are known to be the same as in an earlier run. The rules are in
 * docs/reference/replay.md. This header says what each file offers to the others.
 *
 * The main thread follows forks, execs and exits. Servers answer system calls, and workers look
 * records up and write them. Whoever acts for a task holds that task's lock. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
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
#define CHUNK (64 << 10)

struct command;
struct task;
struct unit;

/* util.c: memory, text and files. */

/* Bytes that grow, always followed by a zero. A list of words has a zero after each. */
struct text {
    char *data;
    size_t size, room;
};
#define EACH_WORD(word, list)                                                \
    for (char *word = (list).data; word && word < (list).data + (list).size; \
         word += strlen(word) + 1)
/* For a text that holds an array. */
#define EACH(type, item, list) \
    for (type *item = (type *)(list).data; item && (char *)item < (list).data + (list).size; item++)

void *resize(void *memory, size_t size);
void *allocate(size_t size);
char *copy_of(const char *string);
void append(struct text *text, const void *data, size_t size);
void append_word(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void release(struct text *text);
bool read_all(int fd, struct text *text);
bool read_file(const char *path, struct text *text);
bool write_all(int fd, const void *data, size_t size);
int open_draft(void);
bool publish_draft(int fd, const char *path);
bool publish(const char *path, const void *data, size_t size);
bool starts_with(const char *string, const char *start);
bool ends_with(const char *string, const char *end);
bool is_within(const char *path, const char *folder);
bool is_among(const char *word, const char *spaced_words);
int compare_words(const void *one, const void *other);
const char *base_name(const char *path);
const char *proc_path(pid_t pid, const char *name, int fd);
int64_t time_by(clockid_t clock);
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

/* threads.c */

typedef pthread_mutex_t mutex;
void lock_shared(mutex *lock);
void unlock_shared(mutex *lock);
void wait_shared(pthread_cond_t *condition, mutex *lock);
int64_t serial_microseconds(void);
void start_thread(void *(*run)(void *));
void in_worker(void (*run)(uintptr_t), uintptr_t argument, bool urgent);
void finish_work(void);
void in_main(void (*run)(uintptr_t), uintptr_t argument);
void read_mail(void);
void serve(int listener);
void step_aside(void);

/* policy.c: what the caller allows. */

extern struct policy {
    bool records, replays, has_pure, avoids_listener;
    int64_t floor_microseconds;
} policy;
void read_policy(void);
bool may_replay(const char *key, const char *id);
bool is_declared_pure(const char *name);
uint64_t phase_started_by(const char *program);

/* paths.c: the tree of every path seen so far. No path in it leads through a link. */

enum kind {
    UNCHECKED = 'u', ABSENT = 'a', FOLDER = 'd', LINK = 'l', REGULAR = 'f', SPECIAL = 's',
    FACT = 'v', /* No file, but something about the machine; see facts.c. */
};
struct state {
    enum kind kind;
    unsigned mode, links, owner;
    int64_t size, mtime, ctime;
    uint64_t device, inode;
    const char *target;
};
/* What a file says that lets a compiler go by more than its content. */
enum mark {
    NAMES_HOST = 1, READS_TIMES = 2, READS_LEFT_OUT = 4, IS_TEXT = 8,
    HAS_UNREPEATABLE_FLAG = 16, NAMES_PLACE = 32,
};
struct content {
    struct digest digest;
    unsigned char marks;
};
struct node {
    struct node *parent, *next;
    const char *name;
    atomic_bool fixed;     /* The build cannot change it. */
    atomic_bool sealed;    /* Nor can it change what is directly in this folder. */
    atomic_bool unsettled; /* It has been removed, moved or given another mode. */
    atomic_bool looked, claimed, known, reported, compiled;
    struct state state; /* Once it is `known`. */
    _Atomic uint64_t labels, program_labels;
    atomic_uint changes, new_names; /* How often it has been changed, and what is in it. */
    struct unit *_Atomic writer;
    struct memo *_Atomic memo;
    const char *_Atomic interpreter;
    char path[];
};
/* A node, and what is there just now. */
struct sight {
    struct node *node;
    struct state state;
};
extern atomic_bool blind; /* Some changes to files cannot be seen, so nothing is reused any more. */
struct node *node_at(const char *path);
struct node *child_of(struct node *folder, const char *name, size_t length);
struct sight look(struct node *node);
struct state fresh_state(const struct node *node);
const char *lasting(const char *start, const char *end);
bool same_file(const struct state *one, const struct state *other);
struct node *node_of_descriptor(pid_t pid, int fd);
struct sight descend_to(struct task *task, struct node *node);
struct sight resolve(struct task *task, int folder_fd, const char *path, bool follow);

/* contents.c: the random names in a probe of CMake's. */

struct probe {
    char folder[sizeof "TryCompile-XXXXXX"], target[sizeof "cmTC_xxxxx"];
};
void find_probe(struct probe *probe, const char *cwd, struct text arguments);
bool is_probe(const struct probe *probe);
bool names_probe(const struct probe *probe, const char *data, size_t size);
void anonymise(const struct probe *probe, char *data, size_t size);
void personalise(const struct probe *probe, char *data, size_t size);

/* contents.c and facts.c: what a path holds. */

bool content_of(struct sight sight, const struct probe *probe, struct content *content);
bool list_folder(const struct node *folder, const struct command *reader, struct text *listing);
struct digest listing_digest(struct node *folder, struct text listing,
                             bool (*left_out)(void *, struct node *), void *context);
#define FACTS OWN "/facts"
/* Facts about one command, whose names end in their values: the digest of the variables that its
 * key leaves out, and that of its twins. */
#define OF_COMMAND FACTS "/command/"
#define LEFT_OUT OF_COMMAND "left-out/"
#define TWINS OF_COMMAND "twins/"
void note_fact(struct task *task, const char *prefix, const char *name);
struct digest fact_digest(const char *name);
void use_proc(struct task *task, const char *rest);
bool use_device(struct task *task, struct sight sight, uint64_t flags);

/* signs.c: what shows that a tool goes by more than the contents of its files. */

/* A text that a command reads under several names. */
struct twin {
    struct sight sight;
    const char *digest;
};
bool is_precompiled(const char *data, size_t size);
const char *unrepeatable_flag_in(const char *data, size_t size);
unsigned marks_in(const char *data, size_t size);
unsigned marks_of(const struct unit *unit);
const char *obstacle_in_texts(const struct unit *unit);
void find_twins(struct unit *unit, struct text *twins);
struct digest twins_digest(struct text twins);

/* programs.c, commands.c, descriptors.c and keys.c: what a process has started to run. */

enum role {
    OTHER,
    TOOLCHAIN, /* A packaged compiler, assembler or linker. */
    PURE,      /* A generator that the manifest vouches for. */
};
struct descriptor {
    int fd;
    enum { EMPTY, READ_TO_END, INPUT, PIPE_OUT, APPENDING, WRITING, UNUSUAL } use;
    bool is_pipe;
    uint64_t device, inode;
    int64_t position;
};
struct command {
    atomic_int holders;
    char *program; /* As it was asked for. */
    struct node *cwd, *binary;
    int script_words; /* How many of the arguments the kernel has put in for interpreters. */
    bool by_descriptor;
    /* These three are read only where they are needed. */
    struct text arguments, environment, descriptors;
    enum role role;
    struct probe probe;
    struct digest key, left_out;
};
struct node *note_program(struct task *task, int folder_fd, const char *path, int *script_words);
bool is_packaged_tool(const struct command *command);
bool is_named_as_tool(const struct command *command);
bool may_be_compile(const struct command *command);
bool is_named(const char *name, const char *names);
bool is_hip_script(const struct command *command);
bool is_compile(const struct command *command);
bool is_pure(const struct command *command);
bool leads_jobs(const struct command *command);
bool passes_job_on(const struct command *command);
const char *obstacle_within(const struct command *outer, const struct command *command);
bool asks_the_processor(const struct command *command);
struct command *hold_command(struct command *command);
void drop_command(struct command *command);
void read_arguments(struct command *command, pid_t pid);
void read_words(struct command *command, pid_t pid);
void on_execute(struct task *task, int folder_fd, const char *path);
bool on_exec(struct task *task);
bool read_descriptors(pid_t pid, struct text *descriptors);
bool is_nonblocking(pid_t pid, int fd);
bool sinks_hold_what_was_written(const struct unit *unit);
const char *make_key(struct unit *unit);

/* chance.c: what may give another result in each run. */

void watch_program(struct task *task);
void watch_reading(const struct node *file);

/* processes.c: tasks, processes, and the report of those that failed. */

struct process {
    struct process *next, **link;
    mutex lock;
    pid_t pid;
    int id, parent, ended, status, tasks;
    atomic_bool borrows_memory;
    struct command *command;
    struct admitted *admitted;
    struct text paths;
};
enum stage { RUNNING, BECOMING_HELPER, CHECKING, REPLAYING, BECOMING_CLEANER, CLEANING };
/* A thread. */
struct task {
    mutex lock;
    struct task *next_spare;
    struct process *process; /* NULL until it is known whose it is. */
    struct unit *_Atomic unit;
    struct command *next_command;
    pid_t pid;
    enum stage stage;
    uint64_t labels, loader;
    bool in_job, in_toolchain, is_unusual, is_prepared, asks;
    bool uses_numa; /* libnuma reads /proc/self/status, for the CPUs that it may use. */
    /* Of its last call. */
    bool opens_pipe;
    int64_t printed;
};
struct task *lock_task(pid_t pid);
void unlock_task(struct task *task);
struct task *new_task(pid_t pid);
bool shares_unit(const struct task *task, pid_t pid);
void adopt(struct task *child, const struct task *parent, int event);
void end_task(struct task *task, int status, int64_t microseconds);
void note_for_process(struct task *task, struct node *node, bool found);
void note_failing(struct task *task);
void report_failures(const char *report_path);

/* units.c: what a command and its descendants have read and written. */

enum use {
    CHECKED = 1, /* Its kind, its mode and a link's target matter. */
    SIZED = 2, READ = 4, LISTED = 8,
    ASKED = 16, /* It belongs in the report. */
    EXECUTED = 32, COMPILED = 64, WRITTEN = 128,
    TWIN = 256,
};
/* APPEND is to a file that is missing or empty. REPLACE gives the name to another file. */
enum change { TRUNCATE, APPEND, REPLACE, MOVE_HERE, MOVE_AWAY, MODIFY };
struct entry {
    struct node *node;
    unsigned uses, changes, new_names; /* The node's counts, had only this unit changed it. */
    enum change way; /* How a replay writes it: one of the first four. */
    bool hashed;
    struct state before;
    struct content content;
    struct text listing;
};
/* An inherited descriptor that the command can write to. */
struct sink {
    struct descriptor descriptor;
    int reader;
    struct text written;
};
struct turn {
    int sink;
    size_t size;
};
struct unit {
    mutex lock;
    struct unit *outer, *next_closing;
    pid_t top;
    int tasks, sink_count;
    atomic_int holders;
    struct command *command;
    const char *_Atomic obstacle; /* Why it will leave no record. */
    bool replayed, damaged;
    atomic_bool sets_times;
    struct entry *entries;
    uint32_t *slots;
    size_t count, room;
    struct sink sinks[8];
    struct text turns; /* Of struct turn: the order of the writes to the sinks. */
    int64_t started, microseconds;
    _Atomic int64_t saved_microseconds;
    struct record *candidate;
};
extern const char contested[];
struct entry *find_entry(struct unit *unit, const struct node *node);
bool needs_digest(const struct entry *entry);
bool is_recording(const struct task *task);
void note(struct task *task, struct sight sight, unsigned uses);
void note_name(struct task *task, struct node *node, unsigned uses);
void note_change(struct task *task, struct sight sight, enum change change);
bool is_sink(const struct task *task, const struct stat *target);
void note_output(struct task *task, const struct stat *target, const void *data, size_t size);
void obstruct(struct task *task, const char *obstacle);
void obstruct_tool(struct task *task, const char *obstacle);
struct unit *new_unit(struct task *task);
void open_unit(struct task *task, struct unit *unit);
void restart_unit(struct unit *unit);
void give_up_claims(struct unit *unit);
void drop_unit(struct unit *unit);
void close_units(struct task *task, int status, int64_t microseconds);
void leave_units(struct task *task);

/* record.c, lookup.c and replay.c: a unit's run, stored, found again and replayed. */

struct input {
    struct node *node;
    enum kind kind;
    unsigned uses, mode;
    int64_t size, mtime;
    const char *digest;
};
/* A path's final state or, with no path, text for the descriptor `fd`. */
struct output {
    enum kind kind;
    enum change way;
    bool dated;
    unsigned mode;
    int fd;
    int64_t time; /* Its mtime if it is `dated`, and else its rank among the outputs' times. */
    const char *path, *blob;
};
struct record {
    char path[256];
    const char *id;
    struct text bytes, inputs, outputs;
    int64_t microseconds;
};
#define ACCEPT OWN "/accept"
void hold_files(struct unit *unit);
void wait_for_records(const struct node *node);
void wait_to_write(pid_t pid, int fd);
const char *record_unit(struct unit *unit);
struct record *load_record(const char *path, const struct probe *probe, bool with_inputs);
void free_record(struct record *record);
struct record *find_record(struct unit *unit);
void accept_record(struct task *task);
bool become_helper(struct task *task);
int helper_main(char **argv);

/* admission.c and restart.c: commands that run when the pool says so. */

struct admitted {
    mutex lock;
    struct admitted *outer, *next;
    struct command *command;
    int id, holders;
    pid_t top;
    bool is_tool;
    atomic_bool held, ended;
    int64_t peak, sent_bytes, microseconds;
    /* For running it again. */
    _Atomic enum { GOING_ON, STOPPING, ENDING, STARTING_AGAIN } course;
    bool irreversible;
    uint64_t signal_mask;
    struct text read, made; /* Of pointers to nodes. */
};
extern atomic_bool admits;
void connect_to_pool(void);
void follow_pool(void);
void tell_pool(char letter, int id);
void enrol(struct process *process, const struct process *parent);
void dismiss(struct process *process, int status, int64_t microseconds);
bool has_to_ask(struct task *task);
bool ask(struct task *task);
int kill_all_but_top(const struct admitted *admitted);
struct admitted *admitted_tool(const struct task *task);
void begin_restart(struct admitted *admitted);
bool stop_for_restart(struct task *task, bool interrupted);
void continue_restart(struct admitted *admitted);
void brief_cleaner(struct task *task);
void note_for_restart(struct task *task, struct sight sight, int change);
void note_write_for_restart(struct task *task, int fd, const struct stat *target);
int cleaner_main(const char *path);

/* registers.c: the memory and the registers of a stopped task. */

bool read_memory(pid_t pid, uint64_t address, void *buffer, size_t size);
void prepare_start(struct task *task, bool hide_clock);
bool run_instead(pid_t pid, struct text words, bool at_start);
void mend_interrupted_call(struct task *task);

/* calls.c and filter.c: system calls. */

enum action {
    /* On a path. */
    OPEN, OPEN_HOW, CREATE, STAT, ACCESS, EXECUTE, MAKE, REMOVE, RENAME, HARD_LINK, ALTER, DATE,
    ASK_UNSEEN, ALTER_UNSEEN,
    FAIL, UNSEEN, DEBUG,
    /* These matter only to a record or a restart. */
    LIST, WRITE, WRITE_VECTOR, WRITE_UNSEEN, SEND_UNSEEN, CONNECT, KILL, UNAME, CHANCE,
    UNUSUAL_CHILD, UNKNOWN,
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
const struct rule *rule_for(uint32_t architecture, uint64_t number);
bool goes_to_server(const struct rule *rule);
bool install_filter(int *listener);
void on_call(struct task *task, const struct rule *rule, const uint64_t *arguments,
             uint64_t instruction);

/* report.c: what trace.py reads. */

bool open_report(const char *path);
void report(char tag, uint64_t number, const char *text);
bool may_be_packaged(const char *path);
void report_made(const struct task *task, const struct node *node);
void report_use(struct node *node, uint64_t labels, unsigned uses);
void flush_report(void);
void refuse(const char *reason);

/* main.c */

void resume(pid_t pid, int signal);
