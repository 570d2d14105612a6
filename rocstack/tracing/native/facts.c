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
    struct node *node = node_at(path);
    look(node);
    note(task, node, CHECKED);
}

/* The loader's cache changes with every library, but a process only asks it for a few names. */
static void add_cached_library(struct hasher *hasher, const char *name)
{
    static const char magic[] = "glibc-ld.so.cache1.1";
    static struct text cache;
    const size_t header_size = 48;
    struct {
        uint32_t flags, name, path, unused;
        uint64_t hardware;
    } row;
    uint32_t count = 0;
    if (!cache.data)
        read_file("/etc/ld.so.cache", &cache);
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

/* Given no target, hipcc looks for a GPU with lspci. That is so in most of CMake's probes. */
static void note_pci_devices(struct task *task)
{
    note_fact(task, "proc/", "bus/pci/devices");
}

/* Runtimes read these to size their heaps and thread pools, or to find their own files. */
void use_proc(struct task *task, const char *rest)
{
    static const char of_the_machine[] =
        "meminfo stat filesystems mounts cgroups sys/vm/overcommit_memory sys/vm/mmap_min_addr "
        "sys/kernel/ngroups_max sys/crypto/fips_enabled";
    static const char of_a_process[] =
        "exe cwd maps stat statm status auxv cgroup mounts mountinfo";
    const char *inner = strchrnul(rest, '/');
    bool own = is_within(rest, "self") || is_within(rest, "thread-self") || atoi(rest);
    if (own && ends_with(inner, "/status") && !task->uses_numa)
        report('W', 0, "");
    if (!strcmp(rest, "cpuinfo"))
        note_fact(task, "", "processor");
    else if (is_within(rest, "bus/pci"))
        note_pci_devices(task);
    else if (is_among(rest, "modules version cmdline"))
        note_fact(task, "proc/", rest);
    else if (own ? *inner && !is_within(inner, "/fd") && !is_among(inner + 1, of_a_process)
                 : *rest && !is_among(rest, of_the_machine))
        obstruct(task, lasting(own ? "reads /proc/self" : "reads /proc/", own ? inner : rest));
}

/* Compilers take names for temporary files from it, and Perl the seed of its hashes. */
static bool may_read_random_bytes(struct task *task)
{
    const int seeds_at_perls_start = 2;
    if (task->unit->command.role == TOOLCHAIN)
        return true;
    char binary[PATH_MAX] = "";
    if (readlink(proc_path(task->pid, "exe", -1), binary, sizeof binary - 1) < 0)
        return false;
    return ++task->seeds <= seeds_at_perls_start && starts_with(base_name(binary), "perl");
}

/* For a node that is being opened: true if it is no ordinary file, and has been dealt with. */
bool use_device(struct task *task, struct node *node)
{
    static const char *const sizing[] = {"/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm"};
    if (node->state.kind == REGULAR && is_within(node->path, "/sys")) {
        for (size_t i = 0; i < COUNT(sizing); i++)
            if (is_within(node->path, sizing[i]))
                return true;
        if (starts_with(node->path, "/sys/devices/pci") &&
            is_among(node->name, "vendor device class revision config"))
            note_pci_devices(task);
        else
            obstruct(task, lasting("reads ", node->path));
        return true;
    }
    if (node->state.kind != SPECIAL)
        return false;
    if (task->unit && !is_among(node->path, "/dev/null /dev/zero") &&
        (strcmp(node->path, "/dev/urandom") || !may_read_random_bytes(task)))
        obstruct(task, "opens a device or a named pipe");
    return true;
}
