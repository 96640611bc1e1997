// Does what its first argument names, for the tests of how jobs run and end.
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

extern char **environ;
static int rank, ranks;
static char **words;

static void halves(void) {
    for (int line = 0; line < 50; line++) {
        printf("rank %d begins", rank), fflush(stdout);
        MPI_Barrier(MPI_COMM_WORLD);
        printf(" and rank %d ends\n", rank);
    }
}

static void ask(void) {
    char name[64] = "nobody";
    if (rank == 0) printf("name? "), fflush(stdout);
    int found = scanf("%63s", name);
    MPI_Barrier(MPI_COMM_WORLD);
    if (found == 1) printf("rank %d read %s\n", rank, name);
}

// Rank 0 is away until rank 1, which shares its thread, has made a file.
static void doze(void) {
    if (rank == 0)
        while (access("made", F_OK) != 0) usleep(1000);
    if (rank == 1) usleep(20000), fclose(fopen("made", "w"));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) puts("woke");
}

// Rank 1's line is held until rank 0's is whole, which it never is.
static void held(void) {
    if (rank == 0) fputs("working", stderr);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) puts("result");
}

static void ask_for_ever(void) {
    for (int size;;) MPI_Type_size(MPI_INT, &size);
}

static void shrink_files(void) {
    for (int file = 0; file < 8; file++) {
        char path[16];
        sprintf(path, "/tmp/%d", file);
        int descriptor = open(path, O_CREAT | O_RDWR, 0600);
        printf("%d", posix_fallocate(descriptor, 0, 16 << 20) + ftruncate(descriptor, 1));
    }
}

static void flood(void) {
    for (;;) puts("again");
}

static void flood_errors(void) {
    for (;;) fputs("again\n", stderr);
}

static void spin(void) {
    if (rank == 0) puts("spinning");
    for (volatile int forever = rank == 0; forever;) {}
    MPI_Barrier(MPI_COMM_WORLD);
}

static void abort_job(void) {
    if (rank == 0) puts("usage: something else");
    if (rank == ranks - 1) MPI_Abort(MPI_COMM_WORLD, 42);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void quit(void) {
    if (rank == ranks - 1) printf("leaving"), exit(0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void trap(void) {
    if (rank == ranks - 1) puts("before the trap"), __builtin_trap();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void deadlock(void) {
    MPI_Recv(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // stuck
}

static void wild_handle(void) {
    MPI_Barrier((MPI_Comm)0x7777);
}

static void wild_buffer(void) {
    MPI_Send((void *)0x70000000, 100, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void read_files(void) {
    for (char **path = words; *path; path++) puts(fopen(*path, "r") ? "yes" : "no");
}

static void show(void) {
    for (char **word = words; *word; word++) printf("%d %s\n", rank, *word);
    for (char **variable = environ; variable && *variable; variable++) puts(*variable);
}

static void allocate(void) {
    void *volatile block = malloc(atoi(words[0]) << 20);
    puts(block ? "granted" : "refused");
}

// All that a seed must fix: the order of turns, wildcard matches, clocks and randomness.
static void chance(void) {
    unsigned noise;
    getentropy(&noise, sizeof noise);
    usleep(noise % 1000);
    MPI_Request request;
    MPI_Isend(&noise, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD, &request);
    for (unsigned r = 0, got; rank == 0 && r < (unsigned)ranks; r++) {
        MPI_Recv(&got, 1, MPI_UNSIGNED, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("%u at %.9f on %lld\n", got, MPI_Wtime(), (long long)time(NULL));
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Rank 1 sends 256 MiB, far more than may wait for rank 0, and says how much completed unreceived.
static void outrun(void) {
    enum { MESSAGES = 1 << 15, BYTES = 8192 };
    static char data[BYTES];
    static MPI_Request requests[MESSAGES];
    static int indices[MESSAGES], complete;
    for (int m = 0; rank == 1 && m < MESSAGES; m++)
        MPI_Isend(data, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[m]);
    if (rank == 1) MPI_Testsome(MESSAGES, requests, &complete, indices, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int m = 0; rank == 0 && m < MESSAGES; m++)
        MPI_Recv(data, BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE), printf("%d\n", complete * (BYTES >> 10) >> 10);
}

// A sum whose bits depend on the order in which it is taken.
static void sum(void) {
    double mine[3], all[3], at_root[3];
    for (int i = 0; i < 3; i++) mine[i] = (rank % 2 ? -1e9 : 1.0) / (3 + rank + i);
    MPI_Allreduce(mine, all, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce(mine, at_root, 3, MPI_DOUBLE, MPI_SUM, ranks - 1, MPI_COMM_WORLD);
    if (rank == ranks - 1) printf("%a %a %a %d\n", all[0], all[1], all[2], !memcmp(all, at_root, sizeof all));
}

static const struct {
    const char *name;
    void (*act)(void);
} ACTS[] = {{"halves", halves},     {"ask", ask},           {"doze", doze},
            {"flood", flood},       {"spin", spin},         {"abort", abort_job},
            {"quit", quit},         {"trap", trap},         {"deadlock", deadlock},
            {"handle", wild_handle}, {"buffer", wild_buffer}, {"read", read_files},
            {"show", show},         {"allocate", allocate}, {"chance", chance},
            {"outrun", outrun},     {"sum", sum},           {"flood-errors", flood_errors},
            {"held", held},         {"ask_for_ever", ask_for_ever}, {"shrink_files", shrink_files}};

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    words = argv + 2;
    for (size_t a = 0; a < sizeof ACTS / sizeof *ACTS; a++)
        if (strcmp(argv[1], ACTS[a].name) == 0) ACTS[a].act();
    MPI_Finalize();
    return strcmp(argv[1], "return") == 0 && rank == 1 ? atoi(words[0]) : 0;
}
