/* The digests of files, links and listings, from which the random names of probes are left out. */
#include "tracer.h"
#include <dirent.h>
#include <inttypes.h>

/* From this size on, looking a digest up is faster than computing it. */
#define LARGE_BYTES (64 << 10)
/* The longest text that gives a mark. */
#define OVERLAP 64

/* What is known of a node's content. Those who want it wait while one of them reads it. */
struct memo {
    mutex lock;
    bool holds;
    unsigned changes;
    struct state state;
    struct content content;
};

/* CMake gives each probe a folder and a target with random names. Records hold neither: they have
 * stand-ins of the same length, in paths and in contents alike. */
static const struct probe stand_in = {"TryCompile-\1\1\1\1\1\1", "cmTC_\1\1\1\1\1"};

void find_probe(struct probe *probe, const char *cwd, struct text arguments)
{
    const char *name = base_name(cwd);
    if (starts_with(name, "TryCompile-") && strlen(name) == strlen(stand_in.folder))
        strcpy(probe->folder, name);
    else if (strcmp(name, "CMakeTmp")) /* The one folder of all probes before CMake 3.25. */
        return;
    EACH_WORD(argument, arguments) {
        const char *target = strstr(argument, "cmTC_");
        if (target && strspn(target + strlen("cmTC_"), "0123456789abcdef") == 5)
            memcpy(probe->target, target, sizeof probe->target - 1);
    }
}

bool is_probe(const struct probe *probe)
{
    return *probe->folder || *probe->target;
}

bool names_probe(const struct probe *probe, const char *data, size_t size)
{
    return (*probe->folder && memmem(data, size, probe->folder, strlen(probe->folder))) ||
           (*probe->target && memmem(data, size, probe->target, strlen(probe->target)));
}

static void replace(char *data, size_t size, const char *from, const char *to)
{
    size_t length = strlen(from);
    if (!size || !length || !*to)
        return;
    for (char *at = data; (at = memmem(at, data + size - at, from, length)); at += length)
        memcpy(at, to, length);
}

void anonymise(const struct probe *probe, char *data, size_t size)
{
    replace(data, size, probe->folder, stand_in.folder);
    replace(data, size, probe->target, stand_in.target);
}

void personalise(const struct probe *probe, char *data, size_t size)
{
    replace(data, size, stand_in.folder, probe->folder);
    replace(data, size, stand_in.target, probe->target);
}

static bool is_binary(const char *data, size_t size)
{
    return size >= 8 && (!memcmp(data, "\177ELF", 4) || !memcmp(data, "!<arch>\n", 8) ||
                         !memcmp(data, "BC\xc0\xde", 4) || !memcmp(data, "gpch", 4));
}

static bool hash_file(const char *path, struct content *content)
{
    char buffer[OVERLAP + CHUNK], *piece = buffer + OVERLAP;
    struct hasher hasher;
    ssize_t size;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    hash_start(&hasher);
    memset(buffer, 0, OVERLAP);
    content->marks = 0;
    for (bool first = true, is_text = true; (size = read(fd, piece, CHUNK)) > 0; first = false) {
        if (first && is_precompiled(piece, size))
            content->marks = READS_TIMES;
        is_text &= !first || !(content->marks || is_binary(piece, size));
        hash_add(&hasher, piece, size);
        content->marks |= is_text ? marks_in(buffer, OVERLAP + size) : 0;
        memmove(buffer, buffer + size, OVERLAP);
    }
    close(fd);
    content->digest = hash_end(&hasher);
    return !size;
}

/* A file can change again, and keep its times, until the clock that dates it has moved on. */
static bool has_rested(const struct state *state)
{
    return now() > state->ctime + (state->ctime % SECOND ? 0 : 2 * SECOND);
}

/* The inode and its ctime tell a file of a layer from any other; size and mtime would not. */
static bool hash_large_file(struct sight sight, struct content *content)
{
    static const char *const places[] = {STORE, NEW_WORK};
    const struct state *state = &sight.state;
    const size_t length = sizeof content->digest.hex - 1;
    struct text text = {0};
    char memo[128];
    bool known = false;
    append_word(&text, METHOD " %s %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64, sight.node->path,
                state->inode, state->size, state->mtime, state->ctime);
    struct digest identity = digest_of(text.data, text.size);
    for (size_t i = 0; i < COUNT(places) && !known; i++) {
        snprintf(memo, sizeof memo, "%s/hashes/%s", places[i], identity.hex);
        known = read_file(memo, &text) && text.size == length + 2 &&
                strspn(text.data, "0123456789abcdef") == text.size;
    }
    if (known) {
        content->marks = strtoul(text.data + length, NULL, 16);
        snprintf(content->digest.hex, length + 1, "%s", text.data);
    } else if ((known = hash_file(sight.node->path, content))) {
        text.size = 0;
        append_word(&text, "%s%02x", content->digest.hex, content->marks);
        publish(memo, text.data, length + 2);
    }
    release(&text);
    return known;
}

static bool hash_anonymised(struct sight sight, const struct probe *probe, struct content *content)
{
    struct text text = {0};
    bool whole = true;
    if (sight.state.kind == LINK)
        append(&text, sight.state.target, strlen(sight.state.target));
    else
        whole = read_file(sight.node->path, &text);
    unsigned place = names_probe(probe, text.data, text.size) ? NAMES_PLACE : 0;
    anonymise(probe, text.data, text.size);
    content->digest = digest_of(text.data, text.size);
    content->marks = is_precompiled(text.data, text.size) ? READS_TIMES
                     : is_binary(text.data, text.size)    ? 0
                                                          : place | marks_in(text.data, text.size);
    release(&text);
    return whole;
}

static struct memo *memo_of(struct node *node)
{
    if (!node->memo) {
        struct memo *made = allocate(sizeof *made);
        if (!atomic_compare_exchange_strong(&node->memo, &(struct memo *){NULL}, made))
            free(made);
    }
    return node->memo;
}

/* Of a file, a link or a fact that has just been looked at. False if it cannot be read. */
bool content_of(struct sight sight, const struct probe *probe, struct content *content)
{
    struct node *node = sight.node;
    const struct state *state = &sight.state;
    if (state->kind == LINK || (state->kind != FACT && !node->fixed && is_probe(probe)))
        return hash_anonymised(sight, probe, content);
    struct memo *memo = memo_of(node);
    bool known = true;
    pthread_mutex_lock(&memo->lock);
    if (!memo->holds || memo->changes != node->changes || !same_file(state, &memo->state)) {
        bool rested = node->fixed || has_rested(state);
        memo->changes = node->changes;
        memo->state = *state;
        if (state->kind == FACT)
            memo->content.digest = fact_digest(node->path + sizeof FACTS);
        else if (node->fixed && state->size >= LARGE_BYTES)
            known = hash_large_file(sight, &memo->content);
        else
            known = hash_file(node->path, &memo->content);
        memo->holds = known && rested;
    }
    *content = memo->content;
    pthread_mutex_unlock(&memo->lock);
    return known;
}

static int by_name(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*one)->d_name, (*other)->d_name);
}

/* A list of words, each a letter for the type and then a name. A tool may take the first that
 * suits it, as GCC does with precompiled headers, so for a tool the build's folders keep their
 * order. All else is sorted. */
bool list_folder(const struct node *folder, const struct command *reader, struct text *listing)
{
    struct dirent **names;
    bool keeps_order = reader->role == TOOLCHAIN && !folder->sealed;
    int count = scandir(folder->path, &names, NULL, keeps_order ? NULL : by_name);
    listing->size = 0;
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i]->d_name, ".") && strcmp(names[i]->d_name, ".."))
            append_word(listing, "%c%s", 'a' + names[i]->d_type, names[i]->d_name);
        free(names[i]);
    }
    if (count >= 0)
        free(names);
    return count >= 0;
}

struct digest listing_digest(struct node *folder, struct text listing,
                             bool (*left_out)(void *, struct node *), void *context)
{
    struct hasher hasher;
    hash_start(&hasher);
    EACH_WORD(word, listing)
        if (folder->sealed || !left_out(context, child_of(folder, word + 1, strlen(word + 1))))
            hash_add(&hasher, word, strlen(word) + 1);
    return hash_end(&hasher);
}
