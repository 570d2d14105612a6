/* The digests of files, links and listings. */
#include "tracer.h"
#include <dirent.h>
#include <inttypes.h>

/* From this size on, looking a digest up is faster than computing it. */
#define LARGE_BYTES (64 << 10)

static bool hash_file(const char *path, struct digest *digest)
{
    static char buffer[1 << 16];
    struct hasher hasher;
    ssize_t size;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    hash_start(&hasher);
    while ((size = read(fd, buffer, sizeof buffer)) > 0)
        hash_add(&hasher, buffer, size);
    close(fd);
    *digest = hash_end(&hasher);
    return !size;
}

/* A file can change again, and keep its times, until the clock that dates it has moved on. */
static bool has_rested(const struct state *state)
{
    return now() > state->ctime + (state->ctime % SECOND ? 0 : 2 * SECOND);
}

/* The inode and its ctime tell a file of a layer from any other; size and mtime would not. */
static bool hash_large_file(const struct node *node, struct digest *digest)
{
    static const char *const places[] = {STORE, NEW_WORK};
    const struct state *state = &node->state;
    struct text text = {0};
    char memo[128];
    bool known = false;
    append_word(&text, "%s %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64, node->path, state->inode,
                state->size, state->mtime, state->ctime);
    struct digest identity = digest_of(text.data, text.size);
    for (size_t i = 0; i < COUNT(places) && !known; i++) {
        snprintf(memo, sizeof memo, "%s/hashes/%s", places[i], identity.hex);
        known = read_file(memo, &text) && text.size == sizeof digest->hex - 1 &&
                strspn(text.data, "0123456789abcdef") == text.size;
    }
    if (known)
        strcpy(digest->hex, text.data);
    else if ((known = hash_file(node->path, digest)))
        publish(memo, digest->hex, strlen(digest->hex));
    release(&text);
    return known;
}

static bool hash_anonymised(const struct node *node, const struct probe *probe,
                            struct digest *digest)
{
    struct text content = {0};
    bool whole = true;
    if (node->state.kind == LINK)
        append(&content, node->target, strlen(node->target));
    else
        whole = read_file(node->path, &content);
    anonymise(probe, content.data, content.size);
    *digest = digest_of(content.data, content.size);
    release(&content);
    return whole;
}

/* Of a file, a link or a fact that has just been looked at. False if it cannot be read. */
bool content_digest(struct node *node, const struct probe *probe, struct digest *digest)
{
    const struct state *state = &node->state;
    if (state->kind != FACT && !node->fixed && is_probe(probe))
        return hash_anonymised(node, probe, digest);
    if (!node->hashed || !same_file(state, &node->hashed_state)) {
        bool rested = node->fixed || has_rested(state);
        node->hashed = false;
        if (state->kind == FACT)
            node->digest = fact_digest(node->path + sizeof FACTS);
        else if (state->kind == LINK)
            node->digest = digest_of(node->target, strlen(node->target));
        else if (node->fixed && state->size >= LARGE_BYTES ? !hash_large_file(node, &node->digest)
                                                           : !hash_file(node->path, &node->digest))
            return false;
        node->hashed = rested;
        node->hashed_state = *state;
    }
    *digest = node->digest;
    return true;
}

static int by_name(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*one)->d_name, (*other)->d_name);
}

/* A sorted list of words, each a letter for the type and then a name. */
bool list_folder(const struct node *folder, struct text *listing)
{
    struct dirent **names;
    int count = scandir(folder->path, &names, NULL, by_name);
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
