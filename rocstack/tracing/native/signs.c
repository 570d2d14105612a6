/* The signs that a tool goes by more than the contents of its files, and that no call shows. */
#include "tracer.h"
#include <ctype.h>
#include <elf.h>

/* The starts of the flags with which a tool's output depends on more than its files. Many tools
 * take a flag with one dash or with two. */
static const char *const unrepeatable_flags[] = {
    /* GCC stamps its notes with the clock. */
    "--coverage", "-ftest-coverage", "-fprofile-arcs", "-fprofile-generate", "-fcondition-coverage",
    "-fpath-coverage",
    /* These print times, or the use of memory. */
    "-ftime-report", "-ftime-trace", "-fmem-report", "-fproc-stat-report", "-time", "--stats",
    "--statistics", "-save-stats",
    /* gold notes the times of its inputs. */
    "--incremental",
    /* A plugin can do anything. */
    "-fplugin", "-fpass-plugin", "-load",
    /* Clang's cache of modules is pruned by age, and shared under locks. */
    "-fmodules", "-fimplicit-module-maps",
    /* These draw lots. */
    "-fuse-cuid=random", "--shuffle-sections",
};

static bool has(const char *data, size_t size, const char *text)
{
    return memmem(data, size, text, strlen(text));
}

/* Clang's precompiled headers and modules hold the time of each file that went into them, and
 * Clang checks it. With -gmodules they are the first section of an object. */
bool is_precompiled(const char *data, size_t size)
{
    bool is_elf = size > EI_NIDENT && !memcmp(data, ELFMAG, SELFMAG);
    size_t start = is_elf && data[EI_NIDENT] == ET_REL ? 4096 : 4;
    return has(data, size < start ? size : start, "CPCH");
}

/* In a list of words or in a file, and also after -Wl, and the like. NULL if there is none. */
const char *unrepeatable_flag_in(const char *data, size_t size)
{
    for (const char *at = data; size && (at = memchr(at, '-', data + size - at)); at++) {
        if (at > data && !strchr(" \t\r\n,\"'=+^", at[-1]))
            continue;
        const char *name = at + 1 + (at + 1 < data + size && at[1] == '-');
        for (size_t i = 0; i < COUNT(unrepeatable_flags); i++) {
            const char *known = unrepeatable_flags[i] + strspn(unrepeatable_flags[i], "-");
            size_t length = strlen(known);
            if (length <= (size_t)(data + size - name) && !memcmp(name, known, length))
                return unrepeatable_flags[i];
        }
    }
    return NULL;
}

/* `#pragma GCC dependency` compares the times of two files. */
static bool has_dependency_pragma(const char *data, size_t size)
{
    static const char word[] = "dependency";
    for (const char *at = data; (at = memmem(at, data + size - at, word, strlen(word))); at++) {
        const char *end = at;
        while (end > data && (isspace((unsigned char)end[-1]) || end[-1] == '\\'))
            end--;
        if ((end - data >= 3 && !memcmp(end - 3, "GCC", 3)) ||
            (end - data >= 5 && !memcmp(end - 5, "clang", 5)))
            return true;
    }
    return false;
}

/* Of a text. */
unsigned marks_in(const char *data, size_t size)
{
    /* Parts of the names of the variables that keys.c leaves out, which a spec file can ask for. */
    static const char *const left_out[] = {
        "JOBS", "_PARALLEL_LEVEL", "MAKEFLAGS", "MFLAGS", "DH_INTERNAL_", "DEB_BUILD_PROFILES",
        "DEB_BUILD_OPTIONS",
    };
    bool reads_variables = has(data, size, "%:getenv");
    unsigned marks = IS_TEXT;
    if (has(data, size, "=native"))
        marks |= NAMES_HOST;
    if (has(data, size, "__TIMESTAMP__") || has_dependency_pragma(data, size))
        marks |= READS_TIMES;
    for (size_t i = 0; reads_variables && i < COUNT(left_out); i++)
        marks |= has(data, size, left_out[i]) ? READS_LEFT_OUT : 0;
    if (unrepeatable_flag_in(data, size))
        marks |= HAS_UNREPEATABLE_FLAG;
    if (has(data, size, "_FILE__") || has(data, size, "__builtin_FILE") ||
        has(data, size, "source_location"))
        marks |= NAMES_PLACE;
    return marks;
}

/* To write a time out, as __TIMESTAMP__ does, the C library looks for the time zone. */
static bool is_time_zone(const char *path)
{
    return !strcmp(path, "/etc/localtime") || is_within(path, "/usr/share/zoneinfo");
}

/* With these it looks elsewhere, or nowhere. */
static bool moves_time_zone(const char *variable)
{
    return starts_with(variable, "TZ=:") || starts_with(variable, "TZ=/") ||
           starts_with(variable, "TZDIR=");
}

/* Of a unit whose inputs have been hashed. */
unsigned marks_of(const struct unit *unit)
{
    const struct command *command = unit->command;
    bool is_tool = command->role == TOOLCHAIN;
    unsigned marks = marks_in(command->arguments.data, command->arguments.size) & READS_TIMES;
    EACH_WORD(variable, command->environment)
        marks |= is_tool && moves_time_zone(variable) ? READS_TIMES : 0;
    for (const struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++) {
        marks |= entry->content.marks;
        if (is_tool && is_time_zone(entry->node->path))
            marks |= READS_TIMES;
        /* It looks for make's job server, and says so if there is none. */
        if (entry->uses & EXECUTED && !strcmp(entry->node->name, "lto-wrapper"))
            marks |= READS_LEFT_OUT;
    }
    return marks;
}

static bool is_source(const struct node *node)
{
    const char *suffix = strrchr(node->name, '.');
    return strstr(node->path, "/include/") ||
           (suffix && is_among(suffix + 1, "c cc cpp cxx C cu hip cl s S f f90 F F90 i ii ll "
                                           "h hh hpp hxx cuh inc inl ipp tcc def"));
}

/* Any text but a source may be a response file or a configuration. And a compiler may cut a string
 * into pieces, so a replay could not put the names of another probe in. */
const char *obstacle_in_texts(const struct unit *unit)
{
    static const char names_place[] = "is a probe that uses its own random name";
    const struct command *command = unit->command;
    if (command->role != TOOLCHAIN)
        return NULL;
    EACH_WORD(argument, command->arguments) {
        const char *value = starts_with(argument, "-D") ? strchr(argument, '=') : NULL;
        if (value && names_probe(&command->probe, value, strlen(value)))
            return names_place;
    }
    for (const struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++) {
        const struct node *node = entry->node;
        if (entry->content.marks & HAS_UNREPEATABLE_FLAG && !is_source(node))
            return lasting("has a flag that cannot be replayed in ", node->path);
        if (entry->content.marks & NAMES_PLACE && is_probe(&command->probe) && !node->fixed &&
            is_source(node))
            return names_place;
    }
    return NULL;
}

static int by_digest(const void *one, const void *other)
{
    return strcmp((*(struct entry *const *)one)->content.digest.hex,
                  (*(struct entry *const *)other)->content.digest.hex);
}

/* Their entries get the use TWIN. */
void find_twins(struct unit *unit, struct text *twins)
{
    struct entry **texts = resize(NULL, unit->count * sizeof *texts);
    size_t count = 0;
    for (struct entry *entry = unit->entries; entry < unit->entries + unit->count; entry++)
        if (entry->before.kind == REGULAR && entry->before.size && entry->content.marks & IS_TEXT)
            texts[count++] = entry;
    qsort(texts, count, sizeof *texts, by_digest);
    for (size_t i = 0; i < count; i++)
        if ((i && !by_digest(texts + i, texts + i - 1)) ||
            (i + 1 < count && !by_digest(texts + i, texts + i + 1))) {
            struct twin twin = {{texts[i]->node, texts[i]->before}, texts[i]->content.digest.hex};
            texts[i]->uses |= TWIN;
            append(twins, &twin, sizeof twin);
        }
    free(texts);
}

static int by_path(const void *one, const void *other)
{
    return strcmp(((const struct twin *)one)->sight.node->path,
                  ((const struct twin *)other)->sight.node->path);
}

/* Clang takes two equal files for one if they share an inode, and GCC if they share a time. */
struct digest twins_digest(struct text twins)
{
    struct hasher hasher;
    hash_start(&hasher);
    if (twins.size)
        qsort(twins.data, twins.size / sizeof(struct twin), sizeof(struct twin), by_path);
    EACH(struct twin, one, twins)
        for (const struct twin *other = (struct twin *)twins.data; other < one; other++) {
            const struct state *first = &one->sight.state, *second = &other->sight.state;
            bool alike[] = {first->device == second->device && first->inode == second->inode,
                            first->mtime / SECOND == second->mtime / SECOND};
            if (!strcmp(one->digest, other->digest))
                hash_add(&hasher, alike, sizeof alike);
        }
    return hash_end(&hasher);
}
