/* Compiles that differ only in flags for the preprocessor.
 *
 * Nothing is preprocessed ahead of need. When a compile has no record, but one with other such
 * flags holds, the helper runs the preprocessor with both sets and compares what comes out. */
#include "tracer.h"
#include <sys/mman.h>
#include <sys/wait.h>

static const char *const preprocessor_flags[] = {"-D", "-U", "-I", "-isystem", "-iquote",
                                                 "-idirafter"};
/* With these, the flags reach the output by another way, or -E does not show all the text. */
static const char *const barred_flags[] = {
    "@", "-g3", "-ggdb3", "-fdebug-macro", "-frecord-", "-grecord-", "-flto", "-fembed-",
    "-fprofile-", "-fcoverage-", "-ftest-coverage", "--coverage", "-fmodule", "-include-pch",
    "-emit-pch", "-fpreprocessed", "-fdirectives-only", "-traditional", "-save-temps", "-Wp,-M",
    "-MJ", "-fopenmp-targets", "-foffload", "-fsycl", "-fplugin", "-fgpu-rdc", "--genco", "-I-",
};
/* What shows in an object that holds its command, its macros, or HIP's hash of the command. */
static const char *const barred_contents[] = {
    ".debug_mac", ".GCC.command.line", ".llvmcmd", ".gnu.lto_", " -c ", "__hip_cuid_",
    "__hip_gpubin_handle_", ".static.", ".intern.", "__static__", "__intern__", "CCOB",
};

static bool has_barred_flag(const struct command *command)
{
    bool openmp = false, offloads = false;
    EACH_WORD(argument, command->arguments) {
        for (size_t i = 0; i < COUNT(barred_flags); i++)
            if (starts_with(argument, barred_flags[i]))
                return true;
        if (is_among(argument, "-E -S -M -MM -P -v -H -"))
            return true;
        openmp |= starts_with(argument, "-fopenmp");
        offloads |= starts_with(argument, "--offload-arch");
    }
    return openmp && offloads;
}

/* The arguments without those flags. False if the command is no such compile. */
bool family_arguments(const struct command *command, struct text *arguments)
{
    const char *name = base_name(command->program), *previous = "";
    int sources = 0;
    bool compiles = false, is_value = false;
    if (command->role != TOOLCHAIN || !is_compile(command) || strstr(name, "nvcc") ||
        has_barred_flag(command))
        return false;
    EACH_WORD(argument, command->arguments) {
        bool dropped = is_value, passed_on = starts_with(previous, "-X");
        const char *suffix = strrchr(argument, '.');
        is_value = false;
        for (size_t i = 0; i < COUNT(preprocessor_flags) && !dropped && !passed_on; i++)
            if ((dropped = starts_with(argument, preprocessor_flags[i])))
                is_value = !strcmp(argument, preprocessor_flags[i]);
        if (!strcmp(previous, "-x") && !is_among(argument, "c c++ hip cl"))
            return false;
        previous = argument;
        if (dropped)
            continue;
        append(arguments, argument, strlen(argument) + 1);
        compiles |= !strcmp(argument, "-c");
        sources += *argument != '-' && suffix && is_among(suffix + 1, "c cc cpp cxx C cu hip cl");
    }
    return compiles && sources == 1;
}

static bool record_allows(const struct record *record, const struct text *blobs)
{
    int objects = 0;
    for (size_t i = 0; i < record->input_count; i++) {
        const char *suffix = strrchr(record->inputs[i].path, '.');
        if (record->inputs[i].kind != ABSENT && suffix && is_among(suffix + 1, "gch pch pcm"))
            return false;
    }
    for (size_t i = 0; i < record->output_count; i++) {
        const char *path = record->outputs[i].path;
        objects += path && !ends_with(path, ".d") && !ends_with(path, "po") &&
                   !ends_with(path, "Plo");
        for (size_t j = 0; path && j < COUNT(barred_contents); j++)
            if (memmem(blobs[i].data, blobs[i].size, barred_contents[j],
                       strlen(barred_contents[j])))
                return false;
    }
    return objects == 1;
}

/* The text with all definitions of macros; and in `rest`, diagnostics and the dependency file. */
static bool preprocess(const char *program, char **arguments, struct text *text, struct text *rest)
{
    char dependencies[64];
    size_t count = 0;
    bool lists = false;
    int ends[2], status, errors = memfd_create("errors", MFD_CLOEXEC);
    while (arguments[count])
        count++;
    char **argv = allocate((count + 8) * sizeof *argv), **next = argv;
    for (size_t i = 0; i < count; i++) {
        lists |= is_among(arguments[i], "-MD -MMD");
        if (is_among(arguments[i], "-o -MF"))
            i++;
        else if (!starts_with(arguments[i], "-MF") && strcmp(arguments[i], "-c") &&
                 (!starts_with(arguments[i], "-o") || starts_with(arguments[i], "-ob")))
            *next++ = arguments[i];
    }
    snprintf(dependencies, sizeof dependencies, "/tmp/.rocstack-%d.d", (int)getpid());
    char *more[] = {"-E", "-dD", "-fpch-preprocess", lists ? "-MF" : NULL, dependencies};
    memcpy(next, more, sizeof more);
    pid_t child = errors < 0 || pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (!child) {
        if (dup2(ends[1], 1) >= 0 && dup2(errors, 2) >= 0)
            execv(program, argv);
        _exit(127);
    }
    bool done = child > 0 && !close(ends[1]) && read_all(ends[0], text) && !close(ends[0]) &&
                waitpid(child, &status, 0) == child && !status &&
                (!lists || read_file(dependencies, rest)) && !lseek(errors, 0, SEEK_SET) &&
                read_all(errors, rest);
    unlink(dependencies);
    close(errors);
    free(argv);
    return done;
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static bool shows_everything(struct text text)
{
    /* The assembler searches the folders of -I too. */
    if (strlen(text.data) != text.size || strcasestr(text.data, "incbin") ||
        strcasestr(text.data, ".include") || strstr(text.data, "pch_preprocess"))
        return false;
    int passes = occurrences(text.data, "\n#define __HIP__ ");
    int for_devices = occurrences(text.data, "\n#define __HIP_DEVICE_COMPILE__ ");
    if (passes)
        return for_devices && passes == for_devices + 1;
    return strstr(text.data, "\n#define __VERSION__ ") && !strstr(text.data, "\n#define __CUDA__ ");
}

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* Add to `names` each word of `line` that is new. */
static void gather_names(const char *line, struct text *names)
{
    for (size_t length; *(line += strcspn(line, name_letters)); line += length) {
        bool known = false;
        length = strspn(line, name_letters);
        EACH_WORD(name, *names)
            known |= !strncmp(name, line, length) && !name[length];
        if (!known)
            append_word(names, "%.*s", (int)length, line);
    }
}

/* -E leaves the macros in a pragma as they are, so their definitions count as text. */
static void add_definitions(struct hasher *hasher, struct text definitions, struct text names)
{
    bool pastes = false;
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        EACH_WORD(line, definitions) {
            const char *name = strchr(line, ' ') + 1;
            size_t length = strspn(name, name_letters);
            if (!strncmp(names.data + at, name, length) && !names.data[at + length]) {
                hash_add(hasher, line, strlen(line) + 1);
                gather_names(name + length, &names);
                pastes |= !!strstr(line, "##");
            }
        }
    if (pastes)
        hash_add(hasher, definitions.data, definitions.size);
    release(&names);
}

/* Of each line of code with its place. Definitions that nothing uses make no difference. */
static struct digest code_digest(struct text text)
{
    struct text definitions = {0}, names = {0};
    struct hasher hasher;
    const char *place = "";
    long number = 0;
    hash_start(&hasher);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")); number++) {
        char *quote = strrchr(line, '"');
        if (line[0] == '#' && line[1] == ' ' && line[2] >= '0' && line[2] <= '9' && quote) {
            number = atol(line + 2) - 1;
            place = strchr(line, '"');
            /* Of the flags after the name, 1 and 2 say only that a file is entered or left. */
            bool enters = starts_with(quote, "\" 1");
            if (enters || starts_with(quote, "\" 2"))
                memmove(quote + 1, quote + 3, strlen(quote + 3) + 1);
            if (enters)
                hash_add(&hasher, place, strlen(place) + 1);
        } else if (starts_with(line, "#define ") || starts_with(line, "#undef ")) {
            append(&definitions, line, strlen(line) + 1);
        } else if (line[strspn(line, " \t")]) {
            hash_add(&hasher, place, strlen(place) + 1);
            hash_add(&hasher, &number, sizeof number);
            hash_add(&hasher, line, strlen(line) + 1);
            if (strstr(line, "#pragma "))
                gather_names(line, &names);
        }
    }
    add_definitions(&hasher, definitions, names);
    release(&definitions);
    return hash_end(&hasher);
}

static bool preprocessed_digest(const char *program, char **arguments, struct digest *digest)
{
    struct text text = {0}, rest = {0};
    bool known = preprocess(program, arguments, &text, &rest) && shows_everything(text);
    if (known) {
        append_word(&rest, "%s", code_digest(text).hex);
        *digest = digest_of(rest.data, rest.size);
    }
    release(&text);
    release(&rest);
    return known;
}

bool preprocesses_alike(const char *program, char **arguments, int script_words,
                        const struct record *record, const struct text *blobs)
{
    struct text old = {0};
    struct digest with_new, with_old;
    EACH_WORD(argument, record->arguments)
        if (script_words-- <= 0)
            append(&old, &argument, sizeof argument);
    append(&old, &(char *){NULL}, sizeof(char *));
    return record_allows(record, blobs) && preprocessed_digest(program, arguments, &with_new) &&
           preprocessed_digest(program, (char **)old.data, &with_old) &&
           !strcmp(with_new.hex, with_old.hex);
}
