/* What the caller allows. tracer.py writes it as words, each of which starts with a letter. */
#include "tracer.h"

struct policy policy;
static struct text orders, phases, pure;
static struct text only, never; /* Of pointers into `orders`, sorted. */
static bool replays_all;

static bool holds(struct text set, const char *word)
{
    return set.size && bsearch(&word, set.data, set.size / sizeof word, sizeof word,
                               compare_words);
}

void read_policy(void)
{
    read_file(POLICY, &orders);
    EACH_WORD(order, orders) {
        if (*order == 'P')
            append_word(&phases, "%s", order + 1);
        else if (*order == 'G')
            append_word(&pure, "%s", order + 1);
        else if (*order == 'L')
            policy.avoids_listener = true;
        else if (*order == 'R')
            policy.records = true;
        else if (*order == 'F')
            policy.floor_microseconds = atoll(order + 1);
        else if (*order == 'A')
            replays_all = true;
        else
            append(*order == 'O' ? &only : &never, &(char *){order + 1}, sizeof order);
    }
    policy.replays = replays_all || only.size;
    policy.has_pure = pure.size;
#ifndef __x86_64__
    policy.records = policy.replays = false;
#endif
}

bool is_declared_pure(const char *name)
{
    EACH_WORD(declared, pure)
        if (!strcmp(declared, name))
            return true;
    return false;
}

bool may_replay(const char *key, const char *id)
{
    return !holds(never, key) && (replays_all || holds(only, id));
}

/* The label of the phase that a program starts, as a bit, or 0. */
uint64_t phase_started_by(const char *program)
{
    EACH_WORD(phase, phases) {
        char *name;
        unsigned long bit = strtoul(phase, &name, 10);
        if (bit < 64 && !strcmp(name + 1, base_name(program)))
            return UINT64_C(1) << bit;
    }
    return 0;
}
