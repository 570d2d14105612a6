/* The environment as an input of a command. All of it counts, but for what is named here. */
#include "tracer.h"

/* With these, dpkg and debhelper tell debian/rules which packages to make, and what to skip. */
static const char selecting_variables[] =
    "DEB_BUILD_PROFILES DH_INTERNAL_OPTIONS DH_INTERNAL_OVERRIDE";
static const char selecting_options[] = "nocheck nodoc";

static void add_words(struct text *key, struct text *selection, const char *name, const char *value,
                      bool is_toolchain)
{
    bool has_selection = is_toolchain && !strcmp(name, "DEB_BUILD_OPTIONS");
    char *words = copy_of(value);
    append(key, name, strlen(name));
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        bool counts_jobs = starts_with(word, "-j") || starts_with(word, "parallel=");
        if (!*word || starts_with(word, "--jobserver-") || (is_toolchain && counts_jobs))
            continue;
        if (has_selection && is_among(word, selecting_options)) {
            append_word(selection, "%s", word);
        } else {
            append(key, " ", 1);
            append(key, word, strlen(word));
        }
    }
    append(key, "", 1);
    free(words);
}

/* No compiler or linker writes the job count or the selection into its output. Another program
 * might, so only a toolchain's key lacks them. `command->selection` is set on the way. */
void add_variables(struct text *key, struct command *command, bool for_family)
{
    bool is_toolchain = command->role == TOOLCHAIN;
    struct text selection = {0}, list = {0};
    EACH_WORD(variable, command->environment)
        append(&list, &variable, sizeof variable);
    char **variables = (char **)list.data;
    size_t count = list.size / sizeof *variables;
    /* make hands them on in the order of a hash table, which one more of them can change. */
    if (is_toolchain && count)
        qsort(variables, count, sizeof *variables, compare_words);
    for (size_t i = 0; i < count; i++) {
        const char *variable = variables[i];
        char name[32] = "";
        sscanf(variable, "%31[^=]", name);
        if (is_toolchain && is_among(name, "JOBS CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL"))
            continue;
        if (for_family &&
            is_among(name, "CFLAGS CXXFLAGS CPPFLAGS HIPFLAGS MAKEFLAGS MAKEOVERRIDES"))
            continue;
        if (is_among(name, "MAKEFLAGS MFLAGS DEB_BUILD_OPTIONS") && variable[strlen(name)])
            add_words(key, &selection, name, variable + strlen(name) + 1, is_toolchain);
        else
            append(is_toolchain && is_among(name, selecting_variables) ? &selection : key, variable,
                   strlen(variable) + 1);
    }
    command->selection = digest_of(selection.data, selection.size);
    release(&selection);
    release(&list);
}

static bool extends_the_toolchain(const struct command *command)
{
    EACH_WORD(argument, command->arguments)
        if (*argument == '@' || starts_with(argument, "-B") ||
            (*argument == '-' && (strstr(argument, "specs") || strstr(argument, "plugin") ||
                                  is_among(argument, "-wrapper -load --load"))))
            return true;
    return false;
}

/* A script, a plugin, a spec file or a program of the build's own may ask for any variable. So the
 * selection is an input after all where one takes part. `command` has just started `binary`. */
void note_selection(struct task *task, const struct command *command, const struct node *binary)
{
    const struct unit *unit = task->unit;
    /* gcc names its own plugin to the linker, so only the first command line tells. */
    bool is_extended = task->pid == unit->top && extends_the_toolchain(command);
    if (unit->command.role == TOOLCHAIN && (is_extended || command->script_words || !binary->fixed))
        note_fact(task, SELECTION, unit->command.selection.hex);
}
