/* Storing a unit's run. A record is a list of words: first the CPU time in microseconds, then
 *
 *   I kind uses mode size mtime digest path    an input, as it was before the unit changed it
 *   O kind replaces mode mtime path            an output, as the unit left it
 *   W descriptor                               text that it printed
 *   B digest                                   the blob of the O or W before
 *   A argument                                 of a compile that has a family
 */
#include "tracer.h"
#include <inttypes.h>
#include <sys/statvfs.h>

#define DAY (86400 * SECOND)
#define LEAST_FREE_BYTES (64 << 20)

static const char changed[] = "uses a file that another process changes meanwhile";
static const char not_stored[] = "has an output that cannot be stored";

struct draft {
    struct unit *unit;
    struct text words;
    bool holds_all_times;
};

/* A time that the clock gave is another in each build, so no true output can depend on it. */
bool mtime_matters(const struct node *node, const struct state *state, enum role role)
{
    if (state->kind != REGULAR)
        return false;
    /* Packages date their files, but not what their scripts write. */
    if (node->fixed)
        return role == GENERATOR && is_within(node->path, "/usr") && !ends_with(node->name, ".pyc");
    return state->mtime / SECOND <= policy.epoch || llabs(state->mtime - state->ctime) > DAY;
}

/* Two runs of a generator in one build might have to differ, so a record serves only one. */
bool claim_for_this_run(const char *id)
{
    char mark[PATH_MAX];
    snprintf(mark, sizeof mark, REPORTS "/used-%s", base_name(id));
    int fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 && !close(fd);
}

static bool is_archive_with_times(struct text content)
{
    const unsigned char *head = (unsigned char *)content.data;
    if (content.size > 8 && head[0] == 0x1f && head[1] == 0x8b)
        return (head[4] | head[5] << 8 | head[6] << 16 | (int64_t)head[7] << 24) > policy.epoch;
    return (content.size > 4 && !memcmp(head, "PK\3\4", 4)) ||
           (content.size > 262 && !memcmp(head + 257, "ustar", 5));
}

/* No call shows that a program reads the clock, but its output often does. */
static bool shows_the_time(const struct unit *unit, struct text content)
{
    static const char *const formats[] = {"%H:%M:", "%Y-%m-%d", "%b %e %Y", "%Y%m%d", "%s"};
    bool generator = unit->command.role == GENERATOR;
    time_t moments[] = {unit->started / SECOND, time(NULL)};
    for (size_t i = 0; i < (generator ? COUNT(formats) : 1); i++) {
        char stamps[2][32];
        for (int j = 0; j < 2; j++) {
            struct tm fields;
            size_t length = strftime(stamps[j], sizeof *stamps, formats[i],
                                     gmtime_r(&moments[j], &fields));
            if (!strcmp(formats[i], "%s"))
                stamps[j][length -= 2] = 0;
            if ((!j || strcmp(stamps[0], stamps[1])) &&
                memmem(content.data, content.size, stamps[j], length))
                return true;
        }
    }
    return generator && is_archive_with_times(content);
}

static const char *add_blob(struct draft *draft, struct text content)
{
    char path[128];
    if (shows_the_time(draft->unit, content))
        return "writes the time into its output";
    anonymise(&draft->unit->command.probe, content.data, content.size);
    struct digest digest = digest_of(content.data, content.size);
    append_word(&draft->words, "B%s", digest.hex);
    snprintf(path, sizeof path, STORE "/blobs/%s", digest.hex);
    if (!draft->unit->damaged && !access(path, R_OK))
        return NULL;
    snprintf(path, sizeof path, NEW_WORK "/blobs/%s", digest.hex);
    return publish(path, content.data, content.size) ? NULL : not_stored;
}

/* Clang's precompiled headers and modules hold the time of each file that went into them. */
static bool holds_times(const struct unit *unit, const struct node *node, struct text content)
{
    EACH_WORD(argument, unit->command.arguments)
        if (!strcmp(argument, "-fno-pch-timestamp"))
            return false;
    return starts_with(content.data, "CPCH") || ends_with(node->name, ".pcm") ||
           ends_with(node->name, ".pch");
}

static bool is_time_of_an_input(const struct unit *unit, int64_t mtime)
{
    for (const struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++)
        if (entry->before.mtime == mtime && entry->uses & (SIZED | READ) &&
            mtime_matters(entry->node, &entry->before, unit->command.role))
            return true;
    return false;
}

static const char *add_output(struct draft *draft, const struct entry *entry)
{
    const struct unit *unit = draft->unit;
    const struct node *node = entry->node;
    const struct state *state = &node->state;
    if (state->kind == SPECIAL || (state->kind == REGULAR && state->links > 1))
        return "leaves a hard link or a special file";
    if (state->kind != ABSENT && same_file(state, &entry->before))
        return "fails to replace a file";
    bool dated = unit->sets_times && state->kind != ABSENT &&
                 (state->mtime < unit->started || state->mtime > now() + SECOND);
    if (dated && state->mtime / SECOND > policy.epoch && !is_time_of_an_input(unit, state->mtime))
        return "writes the time into its output";
    append_word(&draft->words, "O%c %d %o %" PRId64 " %s", state->kind, !!(entry->uses & REPLACED),
                state->mode & 07777, dated ? state->mtime : NO_TIME, node->path);
    if (state->kind != REGULAR && state->kind != LINK)
        return NULL;
    struct text content = {0};
    const char *obstacle = NULL;
    if (state->kind == LINK)
        append(&content, node->target, strlen(node->target));
    else if (!read_file(node->path, &content))
        obstacle = not_stored;
    draft->holds_all_times |= holds_times(unit, node, content);
    obstacle = obstacle ? obstacle : add_blob(draft, content);
    release(&content);
    return obstacle;
}

/* Folders come before what is in them, and files in the order in which they were written. */
static int by_turn(const void *first, const void *second)
{
    const struct node *one = (*(struct entry *const *)first)->node;
    const struct node *other = (*(struct entry *const *)second)->node;
    bool is_folder = one->state.kind == FOLDER;
    if (is_folder != (other->state.kind == FOLDER))
        return is_folder ? -1 : 1;
    if (!is_folder && one->state.mtime != other->state.mtime)
        return one->state.mtime < other->state.mtime ? -1 : 1;
    return strcmp(one->path, other->path);
}

static const char *add_outputs(struct draft *draft)
{
    struct unit *unit = draft->unit;
    struct entry **outputs = allocate(unit->count * sizeof *outputs);
    const char *obstacle = NULL;
    size_t count = 0;
    for (struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++)
        if (entry->uses & WRITTEN &&
            (look(entry->node)->kind != ABSENT || entry->before.kind != ABSENT))
            outputs[count++] = entry;
    qsort(outputs, count, sizeof *outputs, by_turn);
    for (size_t i = 0; i < count && !obstacle; i++)
        obstacle = add_output(draft, outputs[i]);
    free(outputs);
    return obstacle;
}

static bool holds_what_was_written(const struct sink *sink)
{
    struct text content = {0};
    bool same = lseek(sink->reader, sink->start, SEEK_SET) >= 0 &&
                read_all(sink->reader, &content) && content.size == sink->written.size &&
                (!content.size || !memcmp(content.data, sink->written.data, content.size));
    release(&content);
    return same;
}

static const char *add_text(struct draft *draft)
{
    const struct unit *unit = draft->unit;
    const struct turn *turns = (struct turn *)unit->turns.data;
    size_t done[MOST_SINKS] = {0};
    const char *obstacle = NULL;
    for (int i = 0; i < unit->sink_count; i++)
        if (unit->sinks[i].reader >= 0 && !holds_what_was_written(&unit->sinks[i]))
            return "prints in a way that cannot be recorded";
    for (size_t i = 0; i < unit->turns.size / sizeof *turns && !obstacle; i++) {
        const struct sink *sink = &unit->sinks[turns[i].sink];
        append_word(&draft->words, "W%d", sink->fd);
        char *start = sink->written.data + done[turns[i].sink];
        obstacle = add_blob(draft, (struct text){start, turns[i].size, 0});
        done[turns[i].sink] += turns[i].size;
    }
    return obstacle;
}

static bool is_own_work(void *unit, struct node *node)
{
    const struct entry *entry = find_entry(unit, node);
    return entry && entry->uses & WRITTEN;
}

static const char *complete_input(struct unit *unit, struct entry *entry)
{
    const struct state *before = &entry->before;
    struct node *node = entry->node;
    if (before->kind == UNCHECKED || entry->uses & WRITTEN)
        return NULL;
    const struct state *state = look(node);
    if (state->kind != before->kind || state->mode != before->mode)
        return changed;
    if (state->kind == FOLDER && entry->uses & LISTED) {
        entry->digest = listing_digest(node, entry->listing, is_own_work, unit);
        entry->hashed = true;
        if (node->sealed)
            return NULL;
        list_folder(node, &entry->listing);
        struct digest present = listing_digest(node, entry->listing, is_own_work, unit);
        return strcmp(present.hex, entry->digest.hex) ? changed : NULL;
    }
    if (needs_digest(entry) &&
        !(entry->hashed = content_digest(node, &unit->command.probe, &entry->digest)))
        return "uses a file that cannot be read";
    bool exact = state->kind == LINK || (state->kind == REGULAR && entry->uses & (SIZED | READ));
    return exact && !same_file(look(node), before) ? changed : NULL;
}

static void add_input(struct draft *draft, const struct entry *entry)
{
    const struct state *before = &entry->before;
    bool sized = before->kind == REGULAR && entry->uses & (SIZED | READ);
    bool dated = sized && (draft->holds_all_times ||
                           mtime_matters(entry->node, before, draft->unit->command.role));
    append_word(&draft->words, "I%c %x %o %" PRId64 " %" PRId64 " %s %s", before->kind, entry->uses,
                before->mode, sized ? before->size : -1, dated ? before->mtime : NO_TIME,
                entry->hashed ? entry->digest.hex : "-", entry->node->path);
}

/* A program may not notice that a write has failed. */
static bool has_room(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) || disk.f_flag & ST_RDONLY ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

static const char *store(struct draft *draft, int64_t microseconds)
{
    const struct command *command = &draft->unit->command;
    struct text file = {0};
    char path[256];
    anonymise(&command->probe, draft->words.data, draft->words.size);
    append_word(&file, "%" PRId64, microseconds);
    append(&file, draft->words.data, draft->words.size);
    snprintf(path, sizeof path, NEW_WORK "/records/%s/%s-%s", command->family.hex, command->key.hex,
             digest_of(draft->words.data, draft->words.size).hex);
    bool stored = publish(path, file.data, file.size);
    if (stored)
        report('N', 0, path + strlen(NEW_WORK "/records/"));
    if (stored && command->role == GENERATOR)
        claim_for_this_run(path);
    release(&file);
    return stored ? NULL : not_stored;
}

/* Returns why the unit cannot be recorded, or NULL. */
const char *record_unit(struct unit *unit, int64_t microseconds)
{
    const struct command *command = &unit->command;
    struct draft draft = {.unit = unit};
    if (!has_room(command->cwd->path) || !has_room("/tmp") || !has_room(NEW_WORK))
        return "runs while the disk is nearly full";
    const char *obstacle = NULL;
    for (size_t i = 0; i < unit->count && !obstacle; i++)
        obstacle = complete_input(unit, &unit->entries[i]);
    obstacle = obstacle ? obstacle : add_outputs(&draft);
    obstacle = obstacle ? obstacle : add_text(&draft);
    if (!obstacle) {
        for (size_t i = 0; i < unit->count; i++)
            add_input(&draft, &unit->entries[i]);
        if (strcmp(command->family.hex, command->key.hex))
            EACH_WORD(argument, command->arguments)
                append_word(&draft.words, "A%s", argument);
        obstacle = store(&draft, microseconds);
    }
    release(&draft.words);
    return obstacle;
}
