/* A unit is a process, from the start of a program to its exit, with all its descendants.
 * It collects what they use, and what each path was before they first changed it. Units nest. */
#include "tracer.h"
#include <signal.h>
#include <sys/wait.h>

/* What a command prints is held in memory until it ends. */
#define MOST_OUTPUT_BYTES (32 << 20)

static const char not_wanted[] = "";
static const char contested[] = "uses a file that another process changes meanwhile";
static struct unit *open_units;

#define EACH_RECORDING(unit, task)                                       \
    for (struct unit *unit = (task)->unit; unit; unit = unit->outer) \
        if (!unit->obstacle)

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
        unit->room = unit->room ? 2 * unit->room : 64;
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
    EACH_RECORDING(unit, task)
        return true;
    return false;
}

/* Contents are hashed only when the unit ends, and so only if it proves worth a record. */
static struct entry *remember(struct unit *unit, struct node *node, unsigned uses)
{
    struct entry *entry = entry_for(unit, node);
    if (uses & CHECKED && !(entry->uses & CHECKED))
        entry->before = node->state;
    /* It may compare times to see whether the file has changed. */
    if (uses & SIZED && unit->command.role == GENERATOR && !node->fixed)
        uses |= READ;
    if (entry->uses & WRITTEN)
        uses &= ~(SIZED | READ | LISTED);
    if (uses & LISTED && !(entry->uses & LISTED) && !list_folder(node, &entry->listing))
        unit->obstacle = "lists a folder that cannot be read";
    entry->uses |= uses;
    return entry;
}

/* With CHECKED, the node must just have been looked at. */
void note(struct task *task, struct node *node, unsigned uses)
{
    if (uses & ASKED && task->labels & COMPILE_LABEL)
        uses |= COMPILED;
    if (uses & ASKED)
        report_path(node, task->labels | (uses & COMPILED ? COMPILE_LABEL : 0), false);
    if (uses & EXECUTED)
        report_path(node, task->labels, true);
    EACH_RECORDING(unit, task)
        remember(unit, node, uses);
}

static bool is_in(const struct task *task, const struct unit *unit)
{
    const struct unit *own = task->unit;
    while (own && own != unit)
        own = own->outer;
    return own;
}

static void disturb_others(struct task *task, struct node *node, bool changes_listing)
{
    for (struct unit *unit = open_units; unit; unit = unit->next_open) {
        if (is_in(task, unit))
            continue;
        struct entry *entry = find_entry(unit, node), *folder = find_entry(unit, node->parent);
        if (entry && entry->uses & WRITTEN)
            obstruct(task, contested);
        /* All that lies in a folder of the unit's own making has to be its own work. */
        if ((entry && entry->uses & CHECKED) ||
            (changes_listing && folder && folder->uses & (LISTED | WRITTEN)))
            unit->obstacle = unit->obstacle ? unit->obstacle : contested;
    }
}

static struct sink *find_sink(struct unit *unit, uint64_t device, uint64_t inode)
{
    for (int i = 0; i < unit->sink_count; i++)
        if (unit->sinks[i].device == device && unit->sinks[i].inode == inode)
            return &unit->sinks[i];
    return NULL;
}

static const char *first_change(struct unit *unit, struct entry *entry, enum change change)
{
    const struct state *before = &entry->before;
    if (before->kind == ABSENT)
        return NULL;
    if (change == MODIFY || change == MOVE_AWAY || before->kind == FOLDER ||
        before->kind == SPECIAL || (change == TRUNCATE && before->links > 1) ||
        find_sink(unit, before->device, before->inode))
        return "alters a file that was there before";
    if (!same_file(before, &entry->node->state))
        return contested;
    /* This is the last chance to see what it has read. */
    if (needs_digest(entry) &&
        !(entry->hashed = content_digest(entry->node, &unit->command.probe, &entry->digest)))
        return "uses a file that cannot be read";
    return NULL;
}

/* The task is about to change a node that it has just resolved. */
void note_change(struct task *task, struct node *node, enum change change)
{
    if (!node->parent || node->parent->sealed)
        return;
    bool renames = change == REPLACE || change == MOVE_AWAY;
    disturb_others(task, node, renames || node->state.kind == ABSENT);
    EACH_RECORDING(unit, task) {
        struct entry *entry = remember(unit, node, CHECKED);
        if (change == MOVE_AWAY && node->state.kind == FOLDER)
            unit->obstacle = "moves a folder";
        else if (!(entry->uses & WRITTEN))
            unit->obstacle = first_change(unit, entry, change);
        entry->uses |= WRITTEN | (renames ? REPLACED : 0);
    }
    /* The call is still to be made, and no stop will say when it is done. */
    node->unsettled |= node->state.kind == FOLDER || node->state.kind == LINK;
    node->hashed = false;
}

bool is_sink(const struct task *task, uint64_t device, uint64_t inode)
{
    EACH_RECORDING(unit, task)
        if (find_sink(unit, device, inode))
            return true;
    return false;
}

/* What the task has written to the target in `task->write`; NULL if that is not known. */
void note_output(struct task *task, const void *data, size_t size)
{
    EACH_RECORDING(unit, task) {
        struct sink *sink = find_sink(unit, task->write.device, task->write.inode);
        if (!sink)
            continue;
        if (!data || sink->written.size + size > MOST_OUTPUT_BYTES) {
            unit->obstacle = "prints in a way that cannot be recorded";
            continue;
        }
        struct turn turn = {sink - unit->sinks, size};
        struct turn *end = (struct turn *)(unit->turns.data + unit->turns.size);
        append(&sink->written, data, size);
        if (unit->turns.size && end[-1].sink == turn.sink)
            end[-1].size += size;
        else
            append(&unit->turns, &turn, sizeof turn);
    }
}

void obstruct(struct task *task, const char *obstacle)
{
    EACH_RECORDING(unit, task)
        unit->obstacle = obstacle;
}

void go_blind(const char *obstacle)
{
    blind = true;
    for (struct unit *unit = open_units; unit; unit = unit->next_open)
        unit->obstacle = unit->obstacle ? unit->obstacle : obstacle;
}

void open_unit(struct task *task, struct unit *unit)
{
    unit->outer = task->unit;
    unit->tasks = 1;
    unit->started = now();
    unit->obstacle = policy.records ? NULL : not_wanted;
    unit->next_open = open_units;
    task->unit = open_units = unit;
}

static void forget_entries(struct unit *unit)
{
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

void free_unit(struct unit *unit)
{
    forget_entries(unit);
    for (int i = 0; i < unit->sink_count; i++) {
        release(&unit->sinks[i].written);
        if (unit->sinks[i].reader >= 0)
            close(unit->sinks[i].reader);
    }
    release(&unit->turns);
    release(&unit->command.arguments);
    release(&unit->command.environment);
    free_record(unit->candidate);
    free(unit->command.program);
    free(unit);
}

static void close_unit(struct unit *unit, int status, int64_t microseconds)
{
    struct unit **link = &open_units;
    while (*link != unit)
        link = &(*link)->next_open;
    *link = unit->next_open;
    bool worth_it = unit->command.role == TOOLCHAIN ||
                    microseconds - unit->nested_microseconds >= policy.floor_microseconds;
    const char *obstacle = unit->obstacle ? unit->obstacle
                           : status       ? "fails"
                           : unit->tasks  ? "leaves a process behind"
                           : !worth_it    ? not_wanted
                                          : NULL;
    if (!obstacle)
        obstacle = record_unit(unit, microseconds + unit->saved_microseconds);
    if (!unit->replayed && (worth_it || unit->known))
        report('M', 0, unit->command.key.hex);
    if (worth_it && obstacle && *obstacle)
        report('T', 0, obstacle);
    if (unit->outer) {
        bool reusable = !obstacle || unit->replayed;
        unit->outer->nested_microseconds += reusable ? microseconds : unit->nested_microseconds;
        unit->outer->saved_microseconds += unit->saved_microseconds;
    }
    unit->obstacle = not_wanted;
    unit->top = 0;
}

void join_units(struct task *task)
{
    for (struct unit *unit = task->unit; unit; unit = unit->outer)
        unit->tasks++;
}

/* The task has ended. Its parent's next call waits for us, so its outputs stay as they are. */
void leave_units(struct task *task, int status, int64_t microseconds)
{
    /* Processes end each other with these two. Any other signal may come from outside. */
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE && WTERMSIG(status) != SIGTERM)
        obstruct(task, "has a process that is killed");
    for (struct unit *unit = task->unit, *outer; unit; unit = outer) {
        outer = unit->outer;
        unit->tasks--;
        if (unit->top == task->pid)
            close_unit(unit, status, microseconds);
        if (!unit->tasks && !unit->top)
            free_unit(unit);
    }
}
