/* The tracer's threads: servers for system calls, workers, and the main thread's mail. */
#include "tracer.h"
#include <linux/seccomp.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>

/* From Linux 6.6: a server runs on the core of the task that waits for it. */
#define SET_FLAGS _IOW('!', 4, uint64_t)
#define SYNC_WAKE_UP 1
/* A server weighs its load this often. */
#define ROUND (SECOND / 50)
/* How often in a round the caller before the last may come back, if they count as one at a time. */
#define MOST_TURNS 10

struct job {
    struct job *next;
    void (*run)(uintptr_t);
    uintptr_t argument;
};
struct queue {
    mutex lock;
    struct job *_Atomic first, *last;
};

static _Thread_local bool is_helper_thread, is_server;
static _Thread_local int64_t locked_since;
static _Atomic int64_t locked_nanoseconds;

/* For a lock that all threads share. The time under it counts as serial. */
void lock_shared(mutex *lock)
{
    pthread_mutex_lock(lock);
    locked_since = is_helper_thread ? time_by(CLOCK_THREAD_CPUTIME_ID) : 0;
}

static void count_locked_time(void)
{
    if (is_helper_thread)
        locked_nanoseconds += time_by(CLOCK_THREAD_CPUTIME_ID) - locked_since;
}

void unlock_shared(mutex *lock)
{
    count_locked_time();
    pthread_mutex_unlock(lock);
}

void wait_shared(pthread_cond_t *condition, mutex *lock)
{
    count_locked_time();
    pthread_cond_wait(condition, lock);
    locked_since = is_helper_thread ? time_by(CLOCK_THREAD_CPUTIME_ID) : 0;
}

/* All that the main thread has done, and what the others have done under a shared lock. */
int64_t serial_microseconds(void)
{
    return (time_by(CLOCK_THREAD_CPUTIME_ID) + locked_nanoseconds) / 1000;
}

static void *enter_thread(void *run)
{
    is_helper_thread = true;
    return ((void *(*)(void *))run)(NULL);
}

void start_thread(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (pthread_create(&thread, &attributes, enter_thread, run))
        abort();
    pthread_attr_destroy(&attributes);
}

static int core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : CPU_COUNT(&cores);
}

static void push(struct queue *queue, void (*run)(uintptr_t), uintptr_t argument)
{
    struct job *job = allocate(sizeof *job);
    *job = (struct job){NULL, run, argument};
    lock_shared(&queue->lock);
    if (queue->first)
        queue->last->next = job;
    else
        queue->first = job;
    queue->last = job;
    unlock_shared(&queue->lock);
}

static bool run_next(struct queue *queue)
{
    if (!queue->first)
        return false;
    lock_shared(&queue->lock);
    struct job *job = queue->first;
    if (job)
        queue->first = job->next;
    unlock_shared(&queue->lock);
    if (!job)
        return false;
    job->run(job->argument);
    free(job);
    return true;
}

static struct queue urgent_work, other_work, mail;
static sem_t work_to_do;
static atomic_int unfinished;
static atomic_bool finished;

static void *work(void *nothing)
{
    for (;;) {
        while (sem_wait(&work_to_do)) {}
        while (!run_next(&urgent_work) && !run_next(&other_work)) {}
        unfinished--;
    }
    return nothing;
}

/* Only the main thread calls this. A job is urgent if a process waits for it. */
void in_worker(void (*run)(uintptr_t), uintptr_t argument, bool urgent)
{
    static int workers, most;
    if (!most) {
        most = 2 * core_count() + 2;
        sem_init(&work_to_do, 0, 0);
    }
    push(urgent ? &urgent_work : &other_work, run, argument);
    if (++unfinished > workers && workers < most)
        workers++, start_thread(work);
    sem_post(&work_to_do);
}

void finish_work(void)
{
    finished = true;
    while (unfinished)
        usleep(200);
}

/* Only the main thread may use ptrace. It wakes for mail as it does for a child. */
void in_main(void (*run)(uintptr_t), uintptr_t argument)
{
    push(&mail, run, argument);
    kill(getpid(), SIGCHLD);
}

void read_mail(void)
{
    while (run_next(&mail)) {}
}

/* Each call wakes every server that listens, so there are only as many as the load needs. */
static int listener;
static atomic_int listening, wanted = 1, resting;
static sem_t needed;
static _Thread_local bool is_aside;

static void *run_server(void *);

static void add_server(void)
{
    listening++;
    if (resting-- > 0) {
        sem_post(&needed);
    } else {
        resting++;
        start_thread(run_server);
    }
}

/* The thread is about to wait or to work for long. If it is a server, another takes over. */
void step_aside(void)
{
    if (is_server && !is_aside) {
        is_aside = true;
        if (--listening < wanted)
            add_server();
    }
}

/* A server that runs on its caller's core halves the cost of a call, but several callers would all
 * be drawn onto that core. So that is only for times in which they take long turns. */
static void choose_wake_up(int turns)
{
    static atomic_bool is_off;
    bool off = wanted > 1 || turns > MOST_TURNS;
    if (atomic_exchange(&is_off, off) != off)
        ioctl(listener, SET_FLAGS, off ? 0 : SYNC_WAKE_UP);
}

static void weigh_load(pid_t caller)
{
    static _Thread_local int64_t since, busy_since;
    static _Thread_local pid_t last, last_but_one;
    static _Thread_local int turns;
    if (caller != last) {
        turns += caller == last_but_one;
        last_but_one = last;
        last = caller;
    }
    int64_t moment = time_by(CLOCK_MONOTONIC), length = moment - since;
    if (length < ROUND)
        return;
    int64_t busy = time_by(CLOCK_THREAD_CPUTIME_ID), percent = 100 * (busy - busy_since) / length;
    since = moment, busy_since = busy;
    int before = wanted;
    int after = before + (percent > 75 && before < core_count() / 2) - (percent < 25 && before > 1);
    if (atomic_compare_exchange_strong(&wanted, &before, after) && after > before)
        add_server();
    choose_wake_up(turns);
    turns = 0;
}

static void rest_if_spare(void)
{
    listening += is_aside;
    is_aside = false;
    int count = listening;
    if (count > wanted && atomic_compare_exchange_strong(&listening, &count, count - 1)) {
        resting++;
        while (sem_wait(&needed)) {}
    }
}

static void *run_server(void *nothing)
{
    is_server = true;
    while (!finished) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) {
            sched_yield();
            continue;
        }
        struct task *task = lock_task(call.pid);
        if (task) {
            uint64_t arguments[6];
            memcpy(arguments, call.data.args, sizeof arguments);
            on_call(task, rule_for(call.data.arch, call.data.nr), arguments,
                    call.data.instruction_pointer);
            unlock_task(task);
        }
        struct seccomp_notif_resp answer = {call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
        weigh_load(call.pid);
        rest_if_spare();
    }
    return nothing;
}

/* With no listener, every call stops for the main thread. */
void serve(int fd)
{
    if ((listener = fd) < 0)
        return;
    ioctl(listener, SET_FLAGS, SYNC_WAKE_UP);
    sem_init(&needed, 0, 0);
    add_server();
}
