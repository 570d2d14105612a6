/* A unit is a process, from the start of a program to its exit, with all its descendants. It
 * collects what they use, and what each path was before they first changed it. The units of
 * compilers nest in that of a generator. */
#include "tracer.h"

/* What a command prints is held in memory until it ends. */
#define MOST_OUTPUT_BYTES (32 << 20)

const char contested[] = "uses a file that another process changes meanwhile";
static const char not_wanted[] = "";

static bool lock_if_recording(struct unit *unit)
{
    if (unit->obstacle)
        return false;
    pthread_mutex_lock(&unit->lock);
    if (unit->obstacle)
        return pthread_mutex_unlock(&unit->lock), false;
    return true;
}

/* The body runs with the unit locked, and must not leave the loop. */
#define EACH_RECORDING(unit, task)                                   \
    for (struct unit *unit = (task)->unit; unit; unit = unit->outer) \
        for (bool once = lock_if_recording(unit); once; once = pthread_mutex_unlock(&unit->lock))

static uint32_t *slot_of(struct unit *unit, const struct node *node)
{
    size_t mask = 2 * unit->room - 1, at = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15) >> 33;
    while (unit->slots[at &= mask] && unit->entries[unit->slots[at] - 1].node != node)
        at++;
    return &unit->slots[at];
}

struct entry *find_entry(struct unit *unit, const struct node *node)
{
    uint32_t number = unit->count ? *slot_of(unit, node) : 0;
    return number ? &unit->entries[number - 1] : NULL;
}

static struct entry *entry_for(struct unit *unit, struct node *node)
{
    if (unit->count == unit->room) {
        unit->room = unit->room ? 2 * unit->room : 256;
        unit->entries = resize(unit->entries, unit->room * sizeof *unit->entries);
        free(unit->slots);
        unit->slots = allocate(2 * unit->room * sizeof *unit->slots);
        for (size_t i = 0; i < unit->count; i++)
            *slot_of(unit, unit->entries[i].node) = i + 1;
    }
    uint32_t *slot = slot_of(unit, node);
    if (!*slot) {
        unit->entries[unit->count] = (struct entry){.node = node, .before.kind = UNCHECKED};
        *slot = ++unit->count;
    }
    return &unit->entries[*slot - 1];
}

bool needs_digest(const struct entry *entry)
{
    enum kind kind = entry->before.kind;
    return kind == LINK || kind == FACT || (kind == REGULAR && entry->uses & READ);
}

bool is_recording(const struct task *task)
{
    for (struct unit *unit = task->unit; unit; unit = unit->outer)
        if (!unit->obstacle)
            return true;
    return false;
}

/* Contents are hashed only when the unit ends, and so only if it proves worth a record. */
static struct entry *remember(struct unit *unit, const struct sight *sight, unsigned uses)
{
    struct entry *entry = entry_for(unit, sight->node);
    if (uses & CHECKED && !(entry->uses & CHECKED)) {
        entry->before = sight->state;
        entry->changes = sight->node->changes;
    }
    if (entry->uses & WRITTEN)
        uses &= ~(SIZED | READ | LISTED);
    if (uses & LISTED && !(entry->uses & LISTED)) {
        entry->new_names = sight->node->new_names;
        if (!sight->node->sealed && !list_folder(sight->node, unit->command, &entry->listing))
            unit->obstacle = "lists a folder that cannot be read";
    }
    entry->uses |= uses;
    return entry;
}

void note(struct task *task, struct sight sight, unsigned uses)
{
    if (uses & (ASKED | READ) && task->labels & COMPILE_LABEL)
        uses |= COMPILED;
    report_use(sight.node, task->labels, uses);
    EACH_RECORDING(unit, task)
        remember(unit, &sight, uses);
}

/* For a use that does not depend on what is there. */
void note_name(struct task *task, struct node *node, unsigned uses)
{
    note(task, (struct sight){.node = node}, uses);
}

static struct sink *find_sink(struct unit *unit, uint64_t device, uint64_t inode)
{
    for (struct sink *sink = unit->sinks; sink < unit->sinks + unit->sink_count; sink++)
        if (sink->descriptor.device == device && sink->descriptor.inode == inode)
            return sink;
    return NULL;
}

static const char *first_change(struct unit *unit, struct entry *entry, struct sight sight,
                                enum change change)
{
    const struct state *before = &entry->before;
    if (before->kind == ABSENT)
        return sight.state.kind == ABSENT ? NULL : contested;
    if (change == MODIFY || change == MOVE_AWAY || before->kind == FOLDER ||
        before->kind == SPECIAL || (change <= APPEND && before->links > 1) ||
        find_sink(unit, before->device, before->inode))
        return "alters a file that was there before";
    if (!same_file(before, &sight.state))
        return contested;
    if (!needs_digest(entry))
        return NULL;
    /* This is the last chance to see what it has read. */
    step_aside();
    entry->hashed = content_of(sight, &unit->command->probe, &entry->content);
    return entry->hashed ? NULL : "uses a file that cannot be read";
}

/* Another unit that has written the file may still have it open. */
static void claim(struct task *task, struct node *node)
{
    struct unit *writer = node->writer, *outermost = NULL;
    for (struct unit *unit = task->unit; unit; unit = unit->outer) {
        writer = writer == unit ? NULL : writer;
        outermost = unit->obstacle ? outermost : unit;
    }
    if (writer)
        obstruct(task, contested);
    else if (outermost && !node->writer)
        node->writer = outermost;
}

/* The task is about to change a node that it has just resolved. */
void note_change(struct task *task, struct sight sight, enum change change)
{
    struct node *node = sight.node;
    if (!node->parent || node->parent->sealed)
        return;
    bool renames = change == REPLACE || change == MOVE_HERE || change == MOVE_AWAY;
    bool changes_names = renames || sight.state.kind == ABSENT;
    if (sight.state.kind == ABSENT)
        report_made(task, node);
    wait_for_records(node);
    note_for_restart(task, sight, change);
    EACH_RECORDING(unit, task) {
        struct entry *entry = remember(unit, &sight, CHECKED);
        struct entry *folder = find_entry(unit, node->parent);
        const char *obstacle = NULL;
        if (change == MOVE_AWAY && sight.state.kind == FOLDER)
            obstacle = "moves a folder";
        else if (!(entry->uses & WRITTEN))
            obstacle = first_change(unit, entry, sight, change), entry->new_names = node->new_names;
        if (obstacle)
            unit->obstacle = obstacle;
        if (renames)
            entry->way = change == MOVE_HERE ? MOVE_HERE : REPLACE;
        else if (!(entry->uses & WRITTEN) || (change == TRUNCATE && entry->way == APPEND))
            entry->way = change == APPEND ? APPEND : TRUNCATE;
        entry->uses |= WRITTEN;
        entry->changes++;
        if (folder)
            folder->new_names += changes_names;
    }
    claim(task, node);
    node->changes++;
    node->parent->new_names += changes_names;
    /* The call is still to be made, and no stop will say when it is done. */
    if (sight.state.kind == FOLDER || sight.state.kind == LINK)
        node->unsettled = true;
}

bool is_sink(const struct task *task, const struct stat *target)
{
    for (struct unit *unit = task->unit; unit; unit = unit->outer)
        if (!unit->obstacle && find_sink(unit, target->st_dev, target->st_ino))
            return true;
    return false;
}

static void add_turn(struct unit *unit, struct sink *sink, const void *data, size_t size)
{
    struct turn turn = {sink - unit->sinks, size};
    struct turn *last =
        unit->turns.size ? (struct turn *)(unit->turns.data + unit->turns.size) - 1 : NULL;
    append(&sink->written, data, size);
    if (last && last->sink == turn.sink)
        last->size += size;
    else
        append(&unit->turns, &turn, sizeof turn);
}

/* What the task is about to write; NULL if that is not known. */
void note_output(struct task *task, const struct stat *target, const void *data, size_t size)
{
    EACH_RECORDING(unit, task) {
        struct sink *sink = find_sink(unit, target->st_dev, target->st_ino);
        if (sink && data && sink->written.size + size <= MOST_OUTPUT_BYTES)
            add_turn(unit, sink, data, size);
        else if (sink)
            unit->obstacle = "prints in a way that cannot be recorded";
    }
}

static void obstruct_unit(struct unit *unit, const char *obstacle)
{
    atomic_compare_exchange_strong(&unit->obstacle, &(const char *){NULL}, obstacle);
}

void obstruct(struct task *task, const char *obstacle)
{
    for (struct unit *unit = task->unit; unit; unit = unit->outer)
        obstruct_unit(unit, obstacle);
}

/* For what a manifest vouches for in a pure generator, and nobody does in a compiler. */
void obstruct_tool(struct task *task, const char *obstacle)
{
    if (task->unit && task->unit->command->role == TOOLCHAIN)
        obstruct_unit(task->unit, obstacle);
}

struct unit *new_unit(struct task *task)
{
    struct unit *unit = allocate(sizeof *unit);
    unit->top = task->pid;
    unit->tasks = unit->holders = 1;
    unit->command = hold_command(task->process->command);
    return unit;
}

void open_unit(struct task *task, struct unit *unit)
{
    unit->outer = task->unit;
    unit->started = now();
    unit->obstacle = policy.records ? NULL : not_wanted;
    task->unit = unit;
}

void give_up_claims(struct unit *unit)
{
    for (size_t i = 0; i < unit->count; i++)
        if (unit->entries[i].uses & WRITTEN)
            atomic_compare_exchange_strong(&unit->entries[i].node->writer, &(struct unit *){unit},
                                           NULL);
}

static void forget_entries(struct unit *unit)
{
    give_up_claims(unit);
    for (size_t i = 0; i < unit->count; i++)
        release(&unit->entries[i].listing);
    free(unit->entries);
    free(unit->slots);
    unit->entries = NULL, unit->slots = NULL;
    unit->count = unit->room = 0;
}

/* The command runs after all. What its helper has used is no input, and a blob may be damaged. */
void restart_unit(struct unit *unit)
{
    forget_entries(unit);
    unit->damaged = true;
}

void drop_unit(struct unit *unit)
{
    if (--unit->holders)
        return;
    forget_entries(unit);
    for (int i = 0; i < unit->sink_count; i++) {
        release(&unit->sinks[i].written);
        if (unit->sinks[i].reader >= 0)
            close(unit->sinks[i].reader);
    }
    release(&unit->turns);
    free_record(unit->candidate);
    drop_command(unit->command);
    free(unit);
}

static void write_record(uintptr_t address)
{
    struct unit *unit = (struct unit *)address;
    const char *obstacle = record_unit(unit);
    if (obstacle)
        report('T', 0, obstacle);
    drop_unit(unit);
}

static void close_unit(struct unit *unit, int status, int64_t microseconds)
{
    pthread_mutex_lock(&unit->lock);
    const char *obstacle = atomic_exchange(&unit->obstacle, not_wanted);
    pthread_mutex_unlock(&unit->lock);
    unit->top = 0;
    unit->microseconds = microseconds + unit->saved_microseconds;
    obstacle = obstacle                                         ? obstacle
               : status                                         ? "fails"
               : unit->tasks > 1                                ? "leaves a process behind"
               : blind                                          ? "runs beside an unseen process"
               : unit->microseconds < policy.floor_microseconds ? not_wanted
               : !sinks_hold_what_was_written(unit) ? "prints in a way that cannot be recorded"
                                                    : NULL;
    if (!unit->replayed)
        report('M', 0, unit->command->key.hex);
    if (unit->outer)
        unit->outer->saved_microseconds += unit->saved_microseconds;
    if (obstacle) {
        give_up_claims(unit);
        if (*obstacle)
            report('T', 0, obstacle);
        return;
    }
    unit->holders++;
    hold_files(unit);
    in_worker(write_record, (uintptr_t)unit, false);
}

/* Close the units that the task's process leads, and take the task out of them. */
void close_units(struct task *task, int status, int64_t microseconds)
{
    for (struct unit *unit; (unit = task->unit) && unit->top == task->pid;) {
        close_unit(unit, status, microseconds);
        task->unit = unit->outer;
        if (!--unit->tasks)
            drop_unit(unit);
    }
}

void leave_units(struct task *task)
{
    for (struct unit *unit = task->unit, *outer; unit; unit = outer) {
        outer = unit->outer;
        if (!--unit->tasks)
            drop_unit(unit);
    }
    task->unit = NULL;
}
