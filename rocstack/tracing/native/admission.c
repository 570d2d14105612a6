/* The conversation with the pool, which says when a compiler or a build tool's job may start.
 * pool/admission.py has the messages. Without a pool nothing is held. */
#include "tracer.h"
#include <inttypes.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>

#define LONGEST_MESSAGE (32 << 10)
#define SAMPLE_MILLISECONDS 25
/* The processes in no command are sampled in one round of this many. */
#define SLOW_ROUND 10

struct sample {
    int id;
    pid_t pid;
    int64_t bytes, microseconds;
};

atomic_bool admits;
static int pool = -1;
/* Only the main thread changes the two lists. */
static mutex lock = PTHREAD_MUTEX_INITIALIZER, sending = PTHREAD_MUTEX_INITIALIZER;
static struct admitted *commands;
static struct process *processes;

static void send_words(struct text *words)
{
    lock_shared(&sending);
    write_all(pool, words->data, words->size);
    unlock_shared(&sending);
    release(words);
}

void tell_pool(char letter, int id)
{
    struct text words = {0};
    append_word(&words, "%c %d", letter, id);
    send_words(&words);
}

void connect_to_pool(void)
{
    struct sockaddr_un address = {AF_UNIX, OWN "/pool/socket"};
    pool = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    admits = pool >= 0 && !connect(pool, (struct sockaddr *)&address, sizeof address);
}

static struct admitted *running(struct admitted *admitted)
{
    while (admitted && admitted->ended)
        admitted = admitted->outer;
    return admitted;
}

static struct admitted *hold(struct admitted *admitted)
{
    if (admitted)
        admitted->holders++;
    return admitted;
}

static void drop(struct admitted *admitted)
{
    if (!admitted || --admitted->holders)
        return;
    drop(admitted->outer);
    drop_command(admitted->command);
    release(&admitted->read);
    release(&admitted->made);
    free(admitted);
}

struct admitted *admitted_tool(const struct task *task)
{
    struct admitted *admitted = task->process->admitted;
    return admitted && admitted->is_tool && !admitted->ended ? admitted : NULL;
}

void enrol(struct process *process, const struct process *parent)
{
    lock_shared(&lock);
    process->admitted = hold(parent ? parent->admitted : NULL);
    if ((process->next = processes))
        processes->link = &process->next;
    *(process->link = &processes) = process;
    unlock_shared(&lock);
    if (process->admitted && process->admitted->course == ENDING)
        kill(process->pid, SIGKILL);
}

/* The process goes back to the command around the one that it leads. */
static void end_command(struct process *process, int status, int64_t microseconds)
{
    struct admitted *admitted = process->admitted, **link = &commands;
    struct text words = {0};
    lock_shared(&lock);
    while (*link != admitted)
        link = &(*link)->next;
    *link = admitted->next;
    admitted->ended = true;
    append_word(&words, "D %d %d %" PRId64 " %" PRId64, admitted->id, status, admitted->peak,
                microseconds);
    process->admitted = hold(admitted->outer);
    drop(admitted);
    unlock_shared(&lock);
    send_words(&words);
}

static bool leads_command(const struct process *process)
{
    return process->admitted && !process->admitted->ended && process->admitted->top == process->pid;
}

void dismiss(struct process *process, int status, int64_t microseconds)
{
    if (leads_command(process))
        end_command(process, status, microseconds);
    lock_shared(&lock);
    if ((*process->link = process->next))
        process->next->link = process->link;
    unlock_shared(&lock);
    if (process->admitted && !process->admitted->ended && process->admitted->course == ENDING)
        continue_restart(process->admitted);
    drop(process->admitted);
}

/* Returns how many have not ended yet. */
int kill_all_but_top(const struct admitted *admitted)
{
    int count = 0;
    for (const struct process *process = processes; process; process = process->next)
        if (process->admitted == admitted && process->pid != admitted->top)
            count++, kill(process->pid, SIGKILL);
    return count;
}

/* The task has just started a program. A driver and its children count once. */
bool has_to_ask(struct task *task)
{
    struct process *process = task->process;
    const struct command *command = process->command;
    const struct admitted *tool = admitted_tool(task);
    if (tool)
        return tool->course == STARTING_AGAIN;
    if (!admits)
        return false;
    bool is_tool = is_named_as_tool(command), leads = leads_jobs(command);
    if (leads_command(process) && (is_tool || leads))
        end_command(process, 0, 0);
    bool is_job = task->in_job && !leads && !passes_job_on(command);
    task->in_job = leads || (task->in_job && !is_job);
    return is_tool || (is_job && !leads_command(process));
}

static void send_question(const struct admitted *admitted)
{
    const struct command *command = admitted->command;
    const struct admitted *outer = running(admitted->outer);
    struct text words = {0};
    bool is_fed = false;
    int skipped = 0;
    EACH(struct descriptor, descriptor, command->descriptors)
        is_fed |= descriptor->fd == 0 && descriptor->is_pipe && descriptor->use == INPUT;
    append_word(&words, "A %d %d %c%s %s", admitted->id, outer ? outer->id : 0,
                admitted->is_tool ? 't' : 'g', is_fed ? "p" : "", command->cwd->path);
    EACH_WORD(argument, command->arguments)
        if (skipped++ >= command->script_words && words.size + strlen(argument) < LONGEST_MESSAGE) {
            words.data[words.size - 1] = '\x1f';
            append(&words, argument, strlen(argument) + 1);
        }
    send_words(&words);
}

/* True if the task has to stay stopped until the pool answers. */
bool ask(struct task *task)
{
    static int count;
    struct process *process = task->process;
    struct admitted *admitted = admitted_tool(task);
    if (admitted) {
        ptrace(PTRACE_SETSIGMASK, task->pid, sizeof admitted->signal_mask, &admitted->signal_mask);
        admitted->course = GOING_ON;
        tell_pool('E', admitted->id);
        return admitted->held = admits;
    }
    if (!admits)
        return false;
    admitted = hold(allocate(sizeof *admitted));
    admitted->id = ++count;
    admitted->top = task->pid;
    admitted->command = hold_command(process->command);
    admitted->is_tool = is_named_as_tool(process->command);
    admitted->held = true;
    ptrace(PTRACE_GETSIGMASK, task->pid, sizeof admitted->signal_mask, &admitted->signal_mask);
    lock_shared(&lock);
    admitted->outer = process->admitted;
    admitted->next = commands;
    process->admitted = commands = admitted;
    unlock_shared(&lock);
    send_question(admitted);
    return true;
}

/* With 0, all of them. */
static void let_go(uintptr_t id)
{
    for (struct admitted *admitted = commands; admitted; admitted = admitted->next)
        if (admitted->held && (!id || admitted->id == (int)id)) {
            admitted->held = false;
            resume(admitted->top, 0);
        }
}

static void restart(uintptr_t id)
{
    for (struct admitted *admitted = commands; admitted; admitted = admitted->next)
        if (admitted->id == (int)id)
            begin_restart(admitted);
}

static void measure(struct sample *sample, bool with_time)
{
    static struct text text;
    int64_t resident, shared, ticks[4];
    const char *fields;
    if (read_file(proc_path(sample->pid, "statm", -1), &text) &&
        sscanf(text.data, "%*d %" SCNd64 " %" SCNd64, &resident, &shared) == 2)
        sample->bytes = (resident - shared) * getpagesize();
    if (with_time && read_file(proc_path(sample->pid, "stat", -1), &text) &&
        (fields = strrchr(text.data, ')')) &&
        sscanf(fields, ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNd64 " %" SCNd64
                       " %" SCNd64 " %" SCNd64, ticks, ticks + 1, ticks + 2, ticks + 3) == 4)
        sample->microseconds =
            (ticks[0] + ticks[1] + ticks[2] + ticks[3]) * 1000000 / sysconf(_SC_CLK_TCK);
}

static void add_sums(struct admitted *admitted, struct text samples, bool with_time,
                     struct text *words)
{
    int64_t bytes = 0, microseconds = 0;
    EACH(struct sample, sample, samples)
        if (sample->id == admitted->id)
            bytes += sample->bytes, microseconds += sample->microseconds;
    admitted->peak = bytes > admitted->peak ? bytes : admitted->peak;
    admitted->microseconds = with_time ? microseconds : admitted->microseconds;
    if (with_time || llabs(bytes - admitted->sent_bytes) >= 1 << 20)
        append_word(words, "U %d %" PRId64 " %" PRId64, admitted->id, admitted->sent_bytes = bytes,
                    admitted->microseconds);
}

static void take_samples(unsigned round)
{
    static struct admitted rest;
    struct text samples = {0}, words = {0};
    bool with_rest = round % SLOW_ROUND == 0, with_time = round % (1000 / SAMPLE_MILLISECONDS) == 0;
    lock_shared(&lock);
    for (const struct process *process = processes; process; process = process->next) {
        const struct admitted *admitted = running(process->admitted);
        if (!process->borrows_memory && (admitted ? !admitted->held : with_rest))
            append(&samples, &(struct sample){admitted ? admitted->id : 0, process->pid, 0, 0},
                   sizeof(struct sample));
    }
    unlock_shared(&lock);
    EACH(struct sample, sample, samples)
        measure(sample, with_time);
    lock_shared(&lock);
    for (struct admitted *admitted = commands; admitted; admitted = admitted->next)
        if (!admitted->held)
            add_sums(admitted, samples, with_time, &words);
    unlock_shared(&lock);
    if (with_rest)
        add_sums(&rest, samples, with_time, &words);
    if (words.size)
        send_words(&words);
    release(&samples);
}

static void *listen_to_pool(void *nothing)
{
    char order[32], bytes[512];
    size_t length = 0;
    int64_t next = 0;
    for (unsigned round = 0;;) {
        int64_t moment = time_by(CLOCK_MONOTONIC) / 1000000;
        if (moment >= next)
            take_samples(round++), next = moment + SAMPLE_MILLISECONDS;
        if (poll(&(struct pollfd){pool, POLLIN, 0}, 1, next - moment) <= 0)
            continue;
        ssize_t size = read(pool, bytes, sizeof bytes);
        if (size <= 0)
            break;
        for (ssize_t i = 0; i < size; i++) {
            if ((order[length] = bytes[i])) {
                length += length < sizeof order - 1;
                continue;
            }
            if (length > 2 && atoi(order + 2) > 0)
                in_main(*order == 'K' ? restart : let_go, atoi(order + 2));
            length = 0;
        }
    }
    admits = false;
    in_main(let_go, 0);
    return nothing;
}

void follow_pool(void)
{
    if (admits && write_all(pool, "H", sizeof "H"))
        start_thread(listen_to_pool);
    else
        admits = false;
}
