/* Finding a record whose inputs all hold. record.c describes the format. */
#include "tracer.h"
#include <dirent.h>

void free_record(struct record *record)
{
    if (!record)
        return;
    release(&record->bytes);
    release(&record->inputs);
    release(&record->outputs);
    free(record);
}

static int64_t next_number(char **rest, int base, int64_t for_dash)
{
    const char *word = strsep(rest, " ");
    return word && strcmp(word, "-") ? strtoll(word, NULL, base) : for_dash;
}

/* `path` holds that of the input before. */
static bool parse_input(struct record *record, char *rest, struct text *path,
                        const struct probe *probe)
{
    struct input input = {.size = -1, .mtime = NO_TIME, .digest = "-"};
    input.kind = *strsep(&rest, " ");
    input.uses = next_number(&rest, 16, 0);
    if (input.kind != ABSENT && input.kind != UNCHECKED) {
        input.mode = next_number(&rest, 8, 0);
        input.size = next_number(&rest, 10, -1);
        input.mtime = next_number(&rest, 10, NO_TIME);
        input.digest = strsep(&rest, " ");
    }
    size_t shared = next_number(&rest, 10, 0);
    if (!rest || shared > path->size)
        return false;
    path->size = shared;
    append(path, rest, strlen(rest));
    char *own = is_probe(probe) ? copy_of(path->data) : NULL;
    if (own)
        personalise(probe, own, path->size);
    input.node = node_at(own ? own : path->data);
    free(own);
    append(&record->inputs, &input, sizeof input);
    return true;
}

static bool parse_output(struct record *record, char *rest, const struct probe *probe)
{
    struct output output = {.kind = *strsep(&rest, " ")};
    output.way = next_number(&rest, 10, 0);
    output.mode = next_number(&rest, 8, 0);
    output.dated = next_number(&rest, 10, 0);
    output.time = next_number(&rest, 10, 0);
    if (!(output.path = rest))
        return false;
    personalise(probe, rest, strlen(rest));
    append(&record->outputs, &output, sizeof output);
    return true;
}

static bool parse(struct record *record, const struct probe *probe, bool with_inputs)
{
    struct text path = {0}, *outputs = &record->outputs;
    char *word = record->bytes.data, *end = word + record->bytes.size;
    bool whole = true;
    record->microseconds = atoll(word);
    for (char *next; whole && word < end; word = next) {
        next = word + strlen(word) + 1;
        if (*word == 'I' && with_inputs)
            whole = parse_input(record, word + 1, &path, probe);
        else if (*word == 'O')
            whole = parse_output(record, word + 1, probe);
        else if (*word == 'W')
            append(outputs, &(struct output){.kind = REGULAR, .fd = atoi(word + 1)},
                   sizeof(struct output));
        else if (*word == 'B' && outputs->size)
            ((struct output *)(outputs->data + outputs->size))[-1].blob = word + 1;
    }
    release(&path);
    return whole;
}

/* NULL if it is gone or damaged. */
struct record *load_record(const char *path, const struct probe *probe, bool with_inputs)
{
    struct record *record = allocate(sizeof *record);
    struct text *bytes = &record->bytes;
    snprintf(record->path, sizeof record->path, "%s", path);
    const char *records = strstr(record->path, "/records/");
    if (records && read_file(path, bytes) && strlen(bytes->data) < bytes->size) {
        size_t start = strlen(bytes->data) + 1;
        record->id = records + strlen("/records/");
        if (ends_with(path, digest_of(bytes->data + start, bytes->size - start).hex) &&
            parse(record, probe, with_inputs))
            return record;
    }
    free_record(record);
    return NULL;
}

static int by_address(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct node *));
}

static bool is_written(void *nodes, struct node *node)
{
    const struct text *written = nodes;
    return written->size &&
           bsearch(&node, written->data, written->size / sizeof node, sizeof node, by_address);
}

static bool listing_holds(const struct command *command, const struct record *record,
                          const struct input *folder)
{
    struct text listing = {0}, written = {0};
    EACH(struct input, input, record->inputs)
        if (input->uses & WRITTEN && input->node->parent == folder->node)
            append(&written, &input->node, sizeof input->node);
    if (written.size)
        qsort(written.data, written.size / sizeof folder->node, sizeof folder->node, by_address);
    bool same = list_folder(folder->node, command, &listing) &&
                !strcmp(folder->digest,
                        listing_digest(folder->node, listing, is_written, &written).hex);
    release(&listing);
    release(&written);
    return same;
}

static bool twins_hold(const struct record *record, const char *digest)
{
    struct text twins = {0};
    EACH(struct input, input, record->inputs)
        if (input->uses & TWIN)
            append(&twins, &(struct twin){look(input->node), input->digest}, sizeof(struct twin));
    bool same = !strcmp(digest, twins_digest(twins).hex);
    release(&twins);
    return same;
}

static bool input_holds(const struct command *command, const struct record *record,
                        const struct input *input)
{
    struct node *node = input->node;
    if (input->uses & EXECUTED && phase_started_by(node->path))
        return false;
    if (input->kind == UNCHECKED)
        return true;
    if (input->kind == FACT && starts_with(node->path, LEFT_OUT))
        return !strcmp(node->name, command->left_out.hex);
    if (input->kind == FACT && starts_with(node->path, TWINS))
        return twins_hold(record, node->name);
    struct sight sight = look(node);
    const struct state *state = &sight.state;
    struct content content;
    /* A package's folder that was only passed may go: what was looked for in it is an input too. */
    if (input->kind == FOLDER && input->uses == CHECKED && state->kind == ABSENT && node->fixed)
        return true;
    if (state->kind != input->kind || state->mode != input->mode)
        return false;
    if ((input->size >= 0 && state->size != input->size) ||
        (input->mtime != NO_TIME && state->mtime != input->mtime))
        return false;
    if (input->uses & WRITTEN && state->kind == REGULAR && state->links > 1)
        return false;
    if (*input->digest == '-')
        return true;
    if (state->kind == FOLDER)
        return listing_holds(command, record, input);
    return content_of(sight, &command->probe, &content) &&
           !strcmp(input->digest, content.digest.hex);
}

/* An input that is not as it was, or NULL. */
static const struct node *changed_input(const struct command *command, const struct record *record)
{
    /* The build's own files first: they are the likeliest to differ, and no compiler is hashed. */
    for (int own = 1; own >= 0; own--)
        EACH(struct input, input, record->inputs)
            if (is_within(input->node->path, "/build") == own &&
                !input_holds(command, record, input))
                return input->node;
    return NULL;
}

static void list_records(const char *place, const char *key, struct text *paths)
{
    char path[128];
    snprintf(path, sizeof path, "%s/records/%.2s", place, key);
    DIR *folder = opendir(path);
    for (struct dirent *name; folder && (name = readdir(folder));)
        if (starts_with(name->d_name, key))
            append_word(paths, "%s/%s", path, name->d_name);
    if (folder)
        closedir(folder);
}

struct record *find_record(struct unit *unit)
{
    const struct command *command = unit->command;
    const struct node *culprit = NULL;
    struct record *found = NULL;
    struct text paths = {0};
    if (!policy.replays)
        return NULL;
    list_records(NEW_WORK, command->key.hex, &paths);
    list_records(STORE, command->key.hex, &paths);
    EACH_WORD(path, paths) {
        if (found || !may_replay(command->key.hex, strstr(path, "/records/") + strlen("/records/")))
            continue;
        found = load_record(path, &command->probe, true);
        if (found && (culprit = changed_input(command, found)))
            free_record(found), found = NULL;
    }
    if (culprit)
        report('D', 0, culprit->path);
    release(&paths);
    return found;
}

/* The helper will replay. The report and the units around take over the record's inputs. */
void accept_record(struct task *task)
{
    struct unit *unit = task->unit;
    const struct record *record = unit->candidate;
    task->stage = REPLAYING;
    unit->replayed = true;
    unit->obstacle = "";
    unit->saved_microseconds += record->microseconds;
    report('H', record->microseconds, record->id);
    bool recording = is_recording(task);
    EACH(struct input, input, record->inputs) {
        unsigned uses = input->uses & ~(WRITTEN | TWIN);
        if (recording && uses & CHECKED && !starts_with(input->node->path, OF_COMMAND))
            note(task, look(input->node), uses);
        else
            note_name(task, input->node, uses & ~CHECKED);
    }
}
