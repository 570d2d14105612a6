/* Storing a unit's run. A record is a list of words: first the CPU time in microseconds, then
 *
 *   O kind way mode dated time path          an output, as the unit left it
 *   W descriptor                             text that it printed
 *   B digest                                 the blob of the O or W before
 *   I kind uses mode size mtime digest N rest
 *
 * The last is an input, as it was before the unit changed it. Its path is the first N bytes of the
 * one before, and the rest. A dash stands for what does not count. Most inputs are paths at which
 * nothing was found, and these lack the four fields from `mode` to `digest`. */
#include "tracer.h"
#include <inttypes.h>
#include <sys/statvfs.h>

#define LEAST_FREE_BYTES (64 << 20)

static const char not_stored[] = "has an output that cannot be stored";

struct draft {
    struct unit *unit;
    struct text words, last_path;
    unsigned marks;
};
struct product {
    const struct entry *entry;
    struct state state;
    int rank;
};

/* The units that have ended, and whose files a worker has still to read. */
static struct unit *_Atomic closing;
static mutex closing_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t files_let_go = PTHREAD_COND_INITIALIZER;

void hold_files(struct unit *unit)
{
    lock_shared(&closing_lock);
    unit->next_closing = closing;
    closing = unit;
    unlock_shared(&closing_lock);
}

/* The worker has read all that the build can change. */
static void let_files_go(struct unit *unit)
{
    give_up_claims(unit);
    lock_shared(&closing_lock);
    if (closing == unit)
        closing = unit->next_closing;
    for (struct unit *other = closing; other; other = other->next_closing)
        if (other->next_closing == unit)
            other->next_closing = unit->next_closing;
    unlock_shared(&closing_lock);
    pthread_cond_broadcast(&files_let_go);
}

static bool is_still_needed(const struct node *node)
{
    for (struct unit *unit = closing; unit; unit = unit->next_closing) {
        const struct entry *folder = find_entry(unit, node->parent);
        if (find_entry(unit, node) || (folder && folder->uses & (LISTED | WRITTEN)))
            return true;
    }
    return false;
}

/* Only a process that changes a file of a command that has just ended waits for its record. */
void wait_for_records(const struct node *node)
{
    if (!closing)
        return;
    lock_shared(&closing_lock);
    bool waits = is_still_needed(node);
    unlock_shared(&closing_lock);
    if (!waits)
        return;
    step_aside();
    lock_shared(&closing_lock);
    while (is_still_needed(node))
        wait_shared(&files_let_go, &closing_lock);
    unlock_shared(&closing_lock);
}

/* The descriptor may have been open since before the command that wrote the file. */
void wait_to_write(pid_t pid, int fd)
{
    const struct node *node = closing ? node_of_descriptor(pid, fd) : NULL;
    if (node)
        wait_for_records(node);
}

static const char *finish_blob(struct draft *draft, int fd, struct digest digest)
{
    char path[128];
    append_word(&draft->words, "B%s", digest.hex);
    snprintf(path, sizeof path, STORE "/blobs/%s", digest.hex);
    if (!draft->unit->damaged && !access(path, R_OK))
        return close(fd), NULL;
    snprintf(path, sizeof path, NEW_WORK "/blobs/%s", digest.hex);
    return publish_draft(fd, path) ? NULL : not_stored;
}

static const char *add_blob(struct draft *draft, char *data, size_t size)
{
    anonymise(&draft->unit->command->probe, data, size);
    int fd = open_draft();
    if (fd >= 0 && write_all(fd, data, size))
        return finish_blob(draft, fd, digest_of(data, size));
    if (fd >= 0)
        close(fd);
    return not_stored;
}

static const char *examine_start(struct draft *draft, const char *data, size_t size)
{
    static const char note_of_16_bytes[] = "\4\0\0\0\20\0\0\0\3\0\0\0GNU";
    if (is_precompiled(data, size))
        draft->marks |= READS_TIMES;
    bool may_be_uuid = memmem(data, size, note_of_16_bytes, sizeof note_of_16_bytes);
    return may_be_uuid ? "writes a build id that may be random" : NULL;
}

/* In pieces, whatever its size. A probe's file is small, and has its names taken out. */
static const char *add_file(struct draft *draft, const struct node *node)
{
    char piece[CHUNK];
    struct hasher hasher;
    struct text whole = {0};
    bool is_small = is_probe(&draft->unit->command->probe);
    int from = open(node->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    int to = from < 0 || is_small ? -1 : open_draft();
    const char *obstacle = from < 0 || (to < 0 && !is_small) ? not_stored : NULL;
    hash_start(&hasher);
    for (ssize_t size, done = 0; !obstacle && (size = read(from, piece, CHUNK)); done += size) {
        if (size < 0 || (!is_small && !write_all(to, piece, size)) || whole.size > 64 << 20)
            obstacle = not_stored;
        else if (is_small)
            append(&whole, piece, size);
        else
            hash_add(&hasher, piece, size);
        if (!obstacle && !done)
            obstacle = examine_start(draft, piece, size);
    }
    if (!obstacle)
        obstacle = is_small ? add_blob(draft, whole.data, whole.size)
                            : finish_blob(draft, to, hash_end(&hasher));
    else if (to >= 0)
        close(to);
    if (from >= 0)
        close(from);
    release(&whole);
    return obstacle;
}

static const char *add_output(struct draft *draft, const struct product *product)
{
    const struct unit *unit = draft->unit;
    const struct entry *entry = product->entry;
    const struct state *state = &product->state;
    if (state->kind == SPECIAL || (state->kind == REGULAR && state->links > 1))
        return "leaves a hard link or a special file";
    if (state->kind != ABSENT && same_file(state, &entry->before))
        return "fails to replace a file";
    bool dated = unit->sets_times && state->kind != ABSENT &&
                 (state->mtime < unit->started || state->mtime > now() + SECOND);
    /* It may have taken that time from an input. */
    if (dated || ends_with(entry->node->name, ".pcm") || ends_with(entry->node->name, ".pch"))
        draft->marks |= READS_TIMES;
    append_word(&draft->words, "O%c %d %o %d %" PRId64 " %s", state->kind,
                entry->way, state->mode & 07777, dated,
                dated ? state->mtime : product->rank, entry->node->path);
    if (state->kind == LINK) {
        char target[PATH_MAX];
        return add_blob(draft, target, snprintf(target, sizeof target, "%s", state->target));
    }
    const char *obstacle = state->kind == REGULAR ? add_file(draft, entry->node) : NULL;
    struct state after = fresh_state(entry->node);
    bool is_same = same_file(state, &after) && entry->node->changes == entry->changes;
    return obstacle || is_same ? obstacle : contested;
}

static int by_time(const void *first, const void *second)
{
    const struct product *one = first, *other = second;
    return (one->state.mtime > other->state.mtime) - (one->state.mtime < other->state.mtime);
}

/* So folders come before what is in them. */
static int by_path(const void *first, const void *second)
{
    const struct product *one = first, *other = second;
    return strcmp(one->entry->node->path, other->entry->node->path);
}

static const char *add_outputs(struct draft *draft)
{
    struct unit *unit = draft->unit;
    struct product *products = resize(NULL, unit->count * sizeof *products);
    const char *obstacle = NULL;
    size_t count = 0;
    for (struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++)
        if (entry->uses & WRITTEN) {
            products[count] = (struct product){entry, fresh_state(entry->node), 0};
            count += products[count].state.kind != ABSENT || entry->before.kind != ABSENT;
        }
    qsort(products, count, sizeof *products, by_time);
    for (size_t i = 1; i < count; i++)
        products[i].rank = products[i - 1].rank + by_time(&products[i], &products[i - 1]);
    qsort(products, count, sizeof *products, by_path);
    for (size_t i = 0; i < count && !obstacle; i++)
        obstacle = add_output(draft, &products[i]);
    free(products);
    return obstacle;
}

/* What a tool prints into a pipe is `early`: before the files, since the reader may leave. */
static const char *add_text(struct draft *draft, bool early)
{
    const struct unit *unit = draft->unit;
    size_t done[COUNT(unit->sinks)] = {0};
    EACH(struct turn, turn, unit->turns) {
        const struct sink *sink = &unit->sinks[turn->sink];
        if (early != (unit->command->role == TOOLCHAIN && sink->descriptor.is_pipe))
            continue;
        append_word(&draft->words, "W%d", sink->descriptor.fd);
        const char *obstacle = add_blob(draft, sink->written.data + done[turn->sink], turn->size);
        if (obstacle)
            return obstacle;
        done[turn->sink] += turn->size;
    }
    return NULL;
}

static bool is_own_work(void *unit, struct node *node)
{
    const struct entry *entry = find_entry(unit, node);
    return entry && entry->uses & WRITTEN;
}

static const char *complete_listing(struct unit *unit, struct entry *entry)
{
    struct node *node = entry->node;
    struct digest seen = listing_digest(node, entry->listing, is_own_work, unit);
    if (!list_folder(node, unit->command, &entry->listing))
        return "lists a folder that cannot be read";
    entry->content.digest = listing_digest(node, entry->listing, is_own_work, unit);
    entry->hashed = true;
    return !node->sealed && strcmp(seen.hex, entry->content.digest.hex) ? contested : NULL;
}

static const char *complete_input(struct unit *unit, struct entry *entry)
{
    const struct state *before = &entry->before;
    struct node *node = entry->node;
    if (before->kind == UNCHECKED)
        return NULL;
    /* All that lies in a folder of the unit's own making has to be its own work. */
    if (node->changes != entry->changes ||
        (entry->uses & (LISTED | WRITTEN) && node->new_names != entry->new_names))
        return contested;
    if (entry->uses & WRITTEN)
        return NULL;
    struct sight sight = look(node);
    if (sight.state.kind != before->kind || sight.state.mode != before->mode)
        return contested;
    if (before->kind == FOLDER && entry->uses & LISTED)
        return complete_listing(unit, entry);
    if (needs_digest(entry)) {
        if (!(entry->hashed = content_of(sight, &unit->command->probe, &entry->content)))
            return "uses a file that cannot be read";
        sight = look(node);
    }
    bool exact = before->kind == LINK || (before->kind == REGULAR && entry->uses & (SIZED | READ));
    return exact && !same_file(&sight.state, before) ? contested : NULL;
}

static const char *complete_inputs(struct unit *unit, bool fixed)
{
    const char *obstacle = NULL;
    for (size_t i = 0; i < unit->count && !obstacle; i++)
        if (unit->entries[i].node->fixed == fixed)
            obstacle = complete_input(unit, &unit->entries[i]);
    return obstacle;
}

static void add_input(struct draft *draft, const struct entry *entry)
{
    const struct state *before = &entry->before;
    struct text *last = &draft->last_path, path = {0};
    char size[24] = "-", mtime[24] = "-";
    if (before->kind == REGULAR && entry->uses & (SIZED | READ)) {
        snprintf(size, sizeof size, "%" PRId64, before->size);
        if (draft->marks & READS_TIMES)
            snprintf(mtime, sizeof mtime, "%" PRId64, before->mtime);
    }
    append(&path, entry->node->path, strlen(entry->node->path));
    anonymise(&draft->unit->command->probe, path.data, path.size);
    size_t shared = 0;
    while (shared < last->size && last->data[shared] == path.data[shared])
        shared++;
    if (before->kind == ABSENT || before->kind == UNCHECKED)
        append_word(&draft->words, "I%c %x %zu %s", before->kind, entry->uses, shared,
                    path.data + shared);
    else
        append_word(&draft->words, "I%c %x %o %s %s %s %zu %s", before->kind, entry->uses,
                    before->mode, size, mtime, entry->hashed ? entry->content.digest.hex : "-",
                    shared, path.data + shared);
    release(last);
    *last = path;
}

static int by_entry_path(const void *one, const void *other)
{
    return strcmp((*(struct entry *const *)one)->node->path,
                  (*(struct entry *const *)other)->node->path);
}

/* What the trace shows keeps its order. The rest is sorted, so that its paths share more. */
static void add_inputs(struct draft *draft)
{
    const struct unit *unit = draft->unit;
    const struct entry **rest = resize(NULL, unit->count * sizeof *rest);
    size_t count = 0;
    for (const struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++)
        if (may_be_packaged(entry->node->path))
            add_input(draft, entry);
        else if (entry->before.kind != UNCHECKED || entry->uses & EXECUTED)
            rest[count++] = entry;
    qsort(rest, count, sizeof *rest, by_entry_path);
    for (size_t i = 0; i < count; i++)
        add_input(draft, rest[i]);
    free(rest);
}

static void add_fact(struct draft *draft, const char *prefix, const char *name)
{
    struct entry entry = {.node = node_at(lasting(prefix, name)), .uses = CHECKED};
    entry.before.kind = FACT;
    entry.hashed = content_of(look(entry.node), &draft->unit->command->probe, &entry.content);
    add_input(draft, &entry);
}

/* A program may not notice that a write has failed. */
static bool has_room(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) || disk.f_flag & ST_RDONLY ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

static const char *store(struct draft *draft)
{
    struct unit *unit = draft->unit;
    const char *key = unit->command->key.hex;
    struct text file = {0}, twins = {0};
    char path[256];
    anonymise(&unit->command->probe, draft->words.data, draft->words.size);
    draft->marks |= marks_of(unit);
    find_twins(unit, &twins);
    add_inputs(draft);
    if (twins.size)
        add_fact(draft, TWINS, twins_digest(twins).hex);
    release(&twins);
    if (draft->marks & NAMES_HOST)
        add_fact(draft, FACTS "/", "processor");
    if (draft->marks & READS_LEFT_OUT)
        add_fact(draft, LEFT_OUT, unit->command->left_out.hex);
    append_word(&file, "%" PRId64, unit->microseconds);
    append(&file, draft->words.data, draft->words.size);
    snprintf(path, sizeof path, NEW_WORK "/records/%.2s/%s-%s", key, key,
             digest_of(draft->words.data, draft->words.size).hex);
    bool stored = publish(path, file.data, file.size);
    if (stored)
        report('N', 0, path + strlen(NEW_WORK "/records/"));
    release(&file);
    return stored ? NULL : not_stored;
}

/* Returns why the unit cannot be recorded, or NULL. */
const char *record_unit(struct unit *unit)
{
    struct draft draft = {.unit = unit};
    const char *obstacle = NULL;
    if (!has_room(unit->command->cwd->path) || !has_room("/tmp") || !has_room(NEW_WORK))
        obstacle = "runs while the disk is nearly full";
    obstacle = obstacle ? obstacle : complete_inputs(unit, false);
    obstacle = obstacle ? obstacle : add_text(&draft, true);
    obstacle = obstacle ? obstacle : add_outputs(&draft);
    let_files_go(unit);
    obstacle = obstacle ? obstacle : add_text(&draft, false);
    obstacle = obstacle ? obstacle : complete_inputs(unit, true);
    obstacle = obstacle ? obstacle : obstacle_in_texts(unit);
    obstacle = obstacle ? obstacle : store(&draft);
    release(&draft.words);
    release(&draft.last_path);
    return obstacle;
}
