/* What a command can learn that is in no ordinary file: from /proc, devices and the loader's cache.
 *
 * A fact is an input like a file, with a made-up path below FACTS and a digest of its value. */
#include "tracer.h"
#include <sys/utsname.h>

void note_fact(struct task *task, const char *prefix, const char *name)
{
    char path[PATH_MAX];
    if (!is_recording(task))
        return;
    snprintf(path, sizeof path, FACTS "/%s%s", prefix, name);
    note(task, look(node_at(path)), CHECKED);
}

static struct text cache;

static void read_cache(void)
{
    read_file("/etc/ld.so.cache", &cache);
}

/* The loader's cache changes with every library, but a process only asks it for a few names. */
static void add_cached_library(struct hasher *hasher, const char *name)
{
    static const char magic[] = "glibc-ld.so.cache1.1";
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const size_t header_size = 48;
    struct {
        uint32_t flags, name, path, unused;
        uint64_t hardware;
    } row;
    uint32_t count = 0;
    pthread_once(&once, read_cache);
    if (cache.size >= header_size)
        memcpy(&count, cache.data + strlen(magic), sizeof count);
    if (!starts_with(cache.data, magic) || header_size + count * sizeof row > cache.size) {
        hash_add(hasher, cache.data, cache.size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(&row, cache.data + header_size + i * sizeof row, sizeof row);
        if (row.name < cache.size && row.path < cache.size &&
            !strcmp(cache.data + row.name, name)) {
            hash_add(hasher, &row.flags, sizeof row.flags);
            hash_add(hasher, &row.hardware, sizeof row.hardware);
            hash_add(hasher, cache.data + row.path, strlen(cache.data + row.path) + 1);
        }
    }
}

static void add_processor(struct hasher *hasher)
{
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "stepping",
                                         "cache size", "flags", "Features", "CPU "};
    struct text info = {0};
    read_file("/proc/cpuinfo", &info);
    for (char *rest = info.data, *line; (line = strsep(&rest, "\n")) && *line;)
        for (size_t i = 0; i < COUNT(fields); i++)
            if (starts_with(line, fields[i]))
                hash_add(hasher, line, strlen(line) + 1);
    release(&info);
}

static void add_file(struct hasher *hasher, const char *name)
{
    char path[PATH_MAX];
    struct text content = {0};
    snprintf(path, sizeof path, "/%s", name);
    read_file(path, &content);
    hash_add(hasher, content.data, content.size);
    release(&content);
}

struct digest fact_digest(const char *name)
{
    struct hasher hasher;
    struct utsname kernel = {0};
    hash_start(&hasher);
    if (starts_with(name, "library/"))
        add_cached_library(&hasher, base_name(name));
    else if (!strcmp(name, "processor"))
        add_processor(&hasher);
    else if (starts_with(name, "proc/"))
        add_file(&hasher, name);
    else if (!uname(&kernel))
        hash_add(&hasher, &kernel, sizeof kernel);
    return hash_end(&hasher);
}

/* Runtimes read these to size their heaps and thread pools, or to find their own files. Compilers
 * need only the first list; the others are for pure generators. */
void use_proc(struct task *task, const char *rest)
{
    static const char of_any_tool[] = "/exe /cwd /maps sys/vm/overcommit_memory";
    static const char of_the_machine[] =
        "meminfo stat filesystems mounts cgroups sys/vm/mmap_min_addr sys/kernel/ngroups_max "
        "sys/crypto/fips_enabled";
    static const char of_a_process[] = "/stat /statm /status /auxv /cgroup /mounts /mountinfo";
    const char *inner = strchrnul(rest, '/');
    bool own = is_within(rest, "self") || is_within(rest, "thread-self") || atoi(rest);
    const char *name = own ? inner : rest;
    if (own && ends_with(inner, "/status") && !task->uses_numa)
        report('W', 0, "");
    if (!is_recording(task) || !*name || is_among(name, of_any_tool) || is_within(name, "/fd"))
        return;
    const char *obstacle = lasting(own ? "reads /proc/self" : "reads /proc/", name);
    if (!strcmp(rest, "cpuinfo"))
        note_fact(task, "", "processor");
    else if (is_within(rest, "bus/pci"))
        note_fact(task, "proc/", "bus/pci/devices"), obstruct_tool(task, obstacle);
    else if (is_among(rest, "modules version cmdline"))
        note_fact(task, "proc/", rest);
    else if (is_among(name, own ? of_a_process : of_the_machine))
        obstruct_tool(task, obstacle);
    else
        obstruct(task, obstacle);
}

/* For a node that is being opened: true if it is no ordinary file, and has been dealt with. */
bool use_device(struct task *task, struct sight sight, uint64_t flags)
{
    static const char cores[] = "/sys/devices/system/cpu/online /sys/devices/system/cpu/possible";
    const char *path = sight.node->path;
    bool is_of_machine = sight.state.kind == REGULAR && is_within(path, "/sys");
    if (!is_of_machine && sight.state.kind != SPECIAL)
        return false;
    if (!is_recording(task) || is_among(path, "/dev/null /dev/zero"))
        return true;
    /* Tools take a seed for the names of temporary files from it. The assembler has none, and
     * O_NOCTTY is how GCC opens what a source includes. */
    bool is_seed = !strcmp(path, "/dev/urandom");
    const struct command *command = task->process->command;
    bool is_included = flags & O_NOCTTY || !command || ends_with(command->binary->name, "as");
    if (!is_of_machine && !is_seed)
        obstruct(task, "opens a device or a named pipe");
    else if (is_included || !(is_seed || is_among(path, cores)))
        obstruct_tool(task, lasting("reads ", path));
    return true;
}
