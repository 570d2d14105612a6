/* Finding a record whose inputs all hold. record.c describes the format. */
#include "tracer.h"
#include <dirent.h>

/* How many records of the same compile with other flags are worth a look. */
#define MOST_RELATIVES 32

void free_record(struct record *record)
{
    if (!record)
        return;
    release(&record->bytes);
    release(&record->arguments);
    free(record->inputs);
    free(record->outputs);
    free(record);
}

static bool parse_input(char *rest, struct input *input)
{
    if (!(input->kind = *rest++))
        return false;
    input->uses = strtoul(rest, &rest, 16);
    input->mode = strtoul(rest, &rest, 8);
    input->size = strtoll(rest, &rest, 10);
    input->mtime = strtoll(rest, &rest, 10);
    input->digest = rest + !!*rest;
    input->path = strchr(rest, '/');
    return input->path;
}

static bool parse_output(char *rest, struct output *output)
{
    if (!(output->kind = *rest++))
        return false;
    output->replaces = strtoul(rest, &rest, 10);
    output->mode = strtoul(rest, &rest, 8);
    output->mtime = strtoll(rest, &rest, 10);
    output->path = strchr(rest, '/');
    return output->path;
}

static bool parse(struct record *record)
{
    size_t words = 0;
    EACH_WORD(word, record->bytes)
        words++;
    record->inputs = resize(NULL, words * sizeof *record->inputs);
    record->outputs = resize(NULL, words * sizeof *record->outputs);
    record->microseconds = atoll(record->bytes.data);
    struct output *output = NULL;
    EACH_WORD(word, record->bytes) {
        if (*word == 'O' || *word == 'W') {
            output = &record->outputs[record->output_count++];
            *output = (struct output){.kind = REGULAR, .fd = atoi(word + 1)};
        }
        if ((*word == 'I' && !parse_input(word + 1, &record->inputs[record->input_count++])) ||
            (*word == 'O' && !parse_output(word + 1, output)))
            return false;
        if (*word == 'B' && output)
            output->blob = word + 1;
        if (*word == 'A')
            append(&record->arguments, word + 1, strlen(word));
    }
    return true;
}

/* NULL if it is gone or damaged. */
struct record *load_record(const char *path, const struct probe *probe)
{
    struct record *record = allocate(sizeof *record);
    struct text *bytes = &record->bytes;
    snprintf(record->path, sizeof record->path, "%s", path);
    const char *records = strstr(record->path, "/records/");
    if (records && read_file(path, bytes) && strlen(bytes->data) < bytes->size) {
        size_t start = strlen(bytes->data) + 1;
        bool whole = ends_with(path, digest_of(bytes->data + start, bytes->size - start).hex);
        record->id = records + strlen("/records/");
        personalise(probe, bytes->data, bytes->size);
        if (whole && parse(record))
            return record;
    }
    free_record(record);
    return NULL;
}

static bool is_written(void *context, struct node *node)
{
    return node->written_by == context;
}

static bool listing_holds(const struct record *record, struct node *node, const char *digest)
{
    static struct text listing;
    for (size_t i = 0; i < record->input_count && !node->sealed; i++)
        if (record->inputs[i].uses & WRITTEN)
            node_at(record->inputs[i].path)->written_by = record;
    bool same = list_folder(node, &listing) &&
                starts_with(digest, listing_digest(node, listing, is_written, (void *)record).hex);
    for (size_t i = 0; i < record->input_count && !node->sealed; i++)
        if (record->inputs[i].uses & WRITTEN)
            node_at(record->inputs[i].path)->written_by = NULL;
    return same;
}

static bool input_holds(const struct command *command, const struct record *record,
                        const struct input *input)
{
    if (input->uses & EXECUTED && phase_started_by(input->path))
        return false;
    if (input->kind == UNCHECKED)
        return true;
    if (starts_with(input->path, FACTS "/" SELECTION))
        return command->role != TOOLCHAIN || ends_with(input->path, command->selection.hex);
    struct node *node = node_at(input->path);
    const struct state *state = look(node);
    struct digest digest;
    /* A package's folder that was only passed may go: what was looked for in it is an input too. */
    if (input->kind == FOLDER && input->uses == CHECKED && state->kind == ABSENT && node->fixed)
        return true;
    if (state->kind != input->kind || state->mode != input->mode)
        return false;
    if (input->size >= 0 && state->size != input->size)
        return false;
    if (input->size >= 0 && (input->mtime == NO_TIME ? mtime_matters(node, state, command->role)
                                                     : input->mtime != state->mtime))
        return false;
    if (input->uses & WRITTEN && state->kind == REGULAR && state->links > 1)
        return false;
    if (*input->digest == '-')
        return true;
    if (state->kind == FOLDER)
        return listing_holds(record, node, input->digest);
    return content_digest(node, &command->probe, &digest) && starts_with(input->digest, digest.hex);
}

/* The path of an input that is not as it was, or NULL. */
static const char *changed_input(const struct command *command, const struct record *record)
{
    /* The build's own files first: they are the likeliest to differ, and no compiler is hashed. */
    for (int own = 1; own >= 0; own--)
        for (size_t i = 0; i < record->input_count; i++)
            if (is_within(record->inputs[i].path, "/build") == own &&
                !input_holds(command, record, &record->inputs[i]))
                return record->inputs[i].path;
    return NULL;
}

static void list_family(const char *place, const char *family, struct text *paths)
{
    char path[128];
    snprintf(path, sizeof path, "%s/records/%s", place, family);
    DIR *folder = opendir(path);
    for (struct dirent *name; folder && (name = readdir(folder));)
        if (strlen(name->d_name) == 2 * sizeof(struct digest) - 1)
            append_word(paths, "%s/%s", path, name->d_name);
    if (folder)
        closedir(folder);
}

static const char *id_of(const char *path)
{
    return strstr(path, "/records/") + strlen("/records/");
}

static struct record *first_that_holds(struct unit *unit, struct text paths)
{
    const struct command *command = &unit->command;
    char culprit[PATH_MAX] = "";
    EACH_WORD(path, paths) {
        if (!starts_with(base_name(path), command->key.hex))
            continue;
        unit->known = true;
        if (!may_replay(command->key.hex, id_of(path)))
            continue;
        struct record *record = load_record(path, &command->probe);
        const char *changed = record ? changed_input(command, record) : NULL;
        if (record && !changed && (command->role != GENERATOR || claim_for_this_run(path)))
            return record;
        if (changed)
            snprintf(culprit, sizeof culprit, "%s", changed);
        free_record(record);
    }
    if (*culprit)
        report('D', 0, culprit);
    return NULL;
}

static int words_only_in(struct text one, struct text other)
{
    int count = 0;
    EACH_WORD(word, one)
        count += !memmem(other.data, other.size, word, strlen(word) + 1);
    return count;
}

/* Of the same compile with other flags. A comparison costs time, so only the nearest gets one. */
static struct record *nearest_relative(const struct command *command, struct text paths)
{
    struct record *nearest = NULL;
    int tries = 0, least = INT_MAX;
    EACH_WORD(path, paths) {
        if (starts_with(base_name(path), command->key.hex) ||
            !may_replay(command->key.hex, id_of(path)) || ++tries > MOST_RELATIVES)
            continue;
        struct record *record = load_record(path, &command->probe);
        int distance = record ? words_only_in(record->arguments, command->arguments) +
                                    words_only_in(command->arguments, record->arguments)
                              : INT_MAX;
        if (distance < least && !changed_input(command, record)) {
            free_record(nearest);
            (nearest = record)->other_flags = true;
            least = distance;
        } else {
            free_record(record);
        }
    }
    return nearest;
}

struct record *find_record(struct unit *unit)
{
    struct text paths = {0};
    if (!policy.replays)
        return NULL;
    list_family(NEW_WORK, unit->command.family.hex, &paths);
    list_family(STORE, unit->command.family.hex, &paths);
    struct record *record = first_that_holds(unit, paths);
    /* A wrapper that runs in spite of a candidate has compared the flags already. */
    if (!record && !(unit->outer && unit->outer->candidate))
        record = nearest_relative(&unit->command, paths);
    release(&paths);
    return record;
}

/* The helper will replay. The report and the units around take over the record's inputs. */
void accept_record(struct task *task)
{
    struct unit *unit = task->unit;
    const struct record *record = unit->candidate;
    task->stage = REPLAYING;
    unit->replayed = true;
    unit->saved_microseconds += record->microseconds;
    /* With other flags, the unit goes on to make a record under its own key. */
    if (!record->other_flags)
        unit->obstacle = "";
    report('H', record->microseconds, record->id);
    bool recording = is_recording(task);
    for (const struct input *input = record->inputs; input < record->inputs + record->input_count;
         input++) {
        struct node *node = node_at(input->path);
        if (recording && input->uses & CHECKED)
            look(node);
        note(task, node, input->uses & ~(WRITTEN | REPLACED));
    }
}
