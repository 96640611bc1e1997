// ranks: 6
// Seeded traffic of mixed sizes, modes, wildcards, cancellations and collectives: every byte and every ordering rule.
#include <mpi.h>
#include <stdint.h>
#include <string.h>

#include "../check.h"

enum { MESSAGES = 24, TAGS = 3, LONGEST = 150000, MOST_RANKS = 64, NEVER_SENT = 99 };

// All ranks draw the same plan, so each knows what it must receive.
typedef struct {
    int from, to, tag, length, mode;
} Message;

static int rank, ranks;
static uint64_t plan_state, own_state;

static uint32_t draw(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 33) % bound;
}

// Lengths on both sides of every threshold between ways of delivery.
static int draw_length(void) {
    static const int around[] = {4, 8, 32, 224, 4096, 16384, 24576, LONGEST - 4};
    int length = around[draw(&plan_state, draw(&plan_state, 3) ? 4 : 8)];
    return length - 4 + draw(&plan_state, 9);
}

static unsigned char byte_of(int round, int message, int at) {
    return (unsigned char)(round * 7 + message * 31 + at * 13 + (at >> 8));
}

// The first message not yet seen that a receive with this status may have taken.
static int earliest(const Message *plan, const char *seen, int from, int tag) {
    for (int m = 0; m < MESSAGES; m++)
        if (!seen[m] && plan[m].to == rank && plan[m].from == from &&
            (tag == MPI_ANY_TAG || plan[m].tag == tag))
            return m;
    return -1;
}

static void wait_somehow(int count, MPI_Request *requests, MPI_Status *statuses) {
    int done = 0;
    if (draw(&own_state, 2)) MPI_Waitall(count, requests, statuses);
    else
        while (!done) MPI_Testall(count, requests, &done, statuses);
}

static void exchange(int round, MPI_Comm comm) {
    static unsigned char *out[MESSAGES], *in[MESSAGES];
    Message plan[MESSAGES];
    MPI_Request sends[MESSAGES], receives[MESSAGES], doomed;
    MPI_Status statuses[MESSAGES], status;
    int sent = 0, posted = 0, unused, cancelled;
    for (int m = 0; m < MESSAGES; m++) {
        plan[m].from = draw(&plan_state, ranks), plan[m].to = draw(&plan_state, ranks);
        plan[m].tag = draw(&plan_state, TAGS), plan[m].length = draw_length();
        plan[m].mode = draw(&plan_state, 4);
        if (!out[m]) out[m] = malloc(LONGEST), in[m] = malloc(LONGEST + 1);
    }

    // One kind of wildcard a round: a mixture could take a message that a narrower receive needs.
    int any_source = draw(&own_state, 2), any_tag = draw(&own_state, 2);
    int receive_first = draw(&own_state, 2), probing = !receive_first && !draw(&own_state, 3);
    MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, NEVER_SENT, MPI_COMM_WORLD, &doomed);
    for (int phase = 0; phase < 2; phase++) {
        for (int m = 0; m < MESSAGES; m++) {
            const Message *it = &plan[m];
            if (phase == receive_first && it->from == rank) {
                for (int at = 0; at < it->length; at++) out[m][at] = byte_of(round, m, at);
                (it->mode ? MPI_Isend : MPI_Issend)(out[m], it->length, MPI_BYTE, it->to, it->tag,
                                                    comm, &sends[sent++]);
            } else if (phase != receive_first && it->to == rank) {
                int source = any_source ? MPI_ANY_SOURCE : it->from;
                int tag = any_tag ? MPI_ANY_TAG : it->tag;
                if (probing) {
                    MPI_Message message;
                    MPI_Mprobe(source, tag, comm, &message, &status);
                    MPI_Imrecv(in[posted], LONGEST, MPI_BYTE, &message, &receives[posted]);
                } else {
                    MPI_Irecv(in[posted], LONGEST, MPI_BYTE, source, tag, comm, &receives[posted]);
                }
                posted++;
            }
        }
    }
    MPI_Cancel(&doomed);
    wait_somehow(posted, receives, statuses);
    wait_somehow(sent, sends, MPI_STATUSES_IGNORE);
    MPI_Wait(&doomed, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);

    char seen[MESSAGES] = {0};
    for (int r = 0; r < posted; r++) {
        int tag = statuses[r].MPI_TAG, length, wrong = 0;
        int m = earliest(plan, seen, statuses[r].MPI_SOURCE, any_tag ? MPI_ANY_TAG : tag);
        MPI_Get_count(&statuses[r], MPI_BYTE, &length);
        CHECK(m >= 0 && plan[m].tag == tag && plan[m].length == length);
        for (int at = 0; at < length; at++) wrong |= in[r][at] != byte_of(round, m, at);
        CHECK(!wrong);
        seen[m] = 1;
    }
}

// Each of these holds every rank until all have come, which keeps the rounds apart.
static void collective(int round, MPI_Comm comm) {
    static int in[LONGEST / 4], out[LONGEST / 4];
    int count = 1 + draw_length() / 4 % (LONGEST / 4), wrong = 0;
    MPI_Request request;
    switch (draw(&plan_state, 4)) {
    case 0:
        MPI_Barrier(comm);
        break;
    case 1:
        for (int r = 0; r < ranks; r++) in[r] = round + rank * MOST_RANKS + r;
        MPI_Alltoall(in, 1, MPI_INT, out, 1, MPI_INT, comm);
        for (int r = 0; r < ranks; r++) wrong |= out[r] != round + r * MOST_RANKS + rank;
        break;
    default:
        for (int i = 0; i < count; i++) in[i] = round + rank + i;
        MPI_Iallreduce(in, out, count, MPI_INT, MPI_SUM, comm, &request);
        wait_somehow(1, &request, MPI_STATUSES_IGNORE);
        for (int i = 0; i < count; i++) wrong |= out[i] != ranks * (round + i) + ranks * (ranks - 1) / 2;
    }
    CHECK(!wrong);
}

// usage: traffic [SEED [ROUNDS]]
int main(int argc, char **argv) {
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(ranks <= MOST_RANKS);
    plan_state = argc > 1 ? atoi(argv[1]) : 1;
    own_state = plan_state * 1000 + rank;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int round = 0, rounds = argc > 2 ? atoi(argv[2]) : 30; round < rounds; round++) {
        exchange(round, comm);
        collective(round, comm);
    }
    MPI_Comm_free(&comm);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
