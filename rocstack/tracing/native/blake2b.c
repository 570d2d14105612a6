/* BLAKE2b (RFC 7693) with no key and a digest of 20 bytes. */
#include "tracer.h"
#include <endian.h>

#define DIGEST_BYTES 20

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};
static const unsigned char schedule[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

#define ROTATE(word, bits) ((word) >> (bits) | (word) << (64 - (bits)))
#define HALF_MIX(a, b, c, d, word, first, second) \
    (a += b + (word), d = ROTATE(d ^ a, first), c += d, b = ROTATE(b ^ c, second))
#define MIX(step, a, b, c, d)                                                      \
    (HALF_MIX(v[a], v[b], v[c], v[d], m[schedule[round % 10][2 * step]], 32, 24), \
     HALF_MIX(v[a], v[b], v[c], v[d], m[schedule[round % 10][2 * step + 1]], 16, 63))

static void compress(struct hasher *hasher, const unsigned char *block, size_t size, bool last)
{
    uint64_t v[16], m[16];
    memcpy(m, block, sizeof m);
    for (int i = 0; i < 16; i++)
        m[i] = le64toh(m[i]);
    memcpy(v, hasher->state, sizeof hasher->state);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= hasher->count += size;
    if (last)
        v[14] = ~v[14];
#pragma GCC unroll 12
    for (int round = 0; round < 12; round++) {
        MIX(0, 0, 4, 8, 12), MIX(1, 1, 5, 9, 13), MIX(2, 2, 6, 10, 14), MIX(3, 3, 7, 11, 15);
        MIX(4, 0, 5, 10, 15), MIX(5, 1, 6, 11, 12), MIX(6, 2, 7, 8, 13), MIX(7, 3, 4, 9, 14);
    }
    for (int i = 0; i < 8; i++)
        hasher->state[i] ^= v[i] ^ v[i + 8];
}

void hash_start(struct hasher *hasher)
{
    memcpy(hasher->state, initial, sizeof initial);
    hasher->state[0] ^= 0x01010000 | DIGEST_BYTES;
    hasher->count = hasher->filled = 0;
}

void hash_add(struct hasher *hasher, const void *data, size_t size)
{
    const size_t full = sizeof hasher->block;
    /* A full block waits, since the last one is compressed in another way. */
    for (const unsigned char *rest = data; size;) {
        if (hasher->filled == full) {
            compress(hasher, hasher->block, full, false);
            for (hasher->filled = 0; size > full; rest += full, size -= full)
                compress(hasher, rest, full, false);
        }
        size_t part = size < full - hasher->filled ? size : full - hasher->filled;
        memcpy(hasher->block + hasher->filled, rest, part);
        hasher->filled += part, rest += part, size -= part;
    }
}

struct digest hash_end(struct hasher *hasher)
{
    struct digest digest = {0};
    memset(hasher->block + hasher->filled, 0, sizeof hasher->block - hasher->filled);
    compress(hasher, hasher->block, hasher->filled, true);
    for (int i = 0; i < DIGEST_BYTES; i++) {
        unsigned char byte = hasher->state[i / 8] >> 8 * (i % 8);
        digest.hex[2 * i] = "0123456789abcdef"[byte >> 4];
        digest.hex[2 * i + 1] = "0123456789abcdef"[byte & 15];
    }
    return digest;
}

struct digest digest_of(const void *data, size_t size)
{
    struct hasher hasher;
    hash_start(&hasher);
    hash_add(&hasher, data, size);
    return hash_end(&hasher);
}
