// Rows of a picture take unequal times, so rank 0 hands the next row to whichever
// worker is free. It writes mandelbrot.pgm, and prints a small copy.
#include <complex.h>
#include <mpi.h>
#include <stdio.h>

enum { WIDTH = 256, HEIGHT = 96, NO_MORE = -1 };

static void draw_row(int y, unsigned char *row) {
    for (int x = 0; x < WIDTH; x++) {
        double complex c = 3.0 * x / WIDTH - 2.2 + (2.4 * y / HEIGHT - 1.2) * I;
        double complex z = 0;
        int turns = 0;
        for (; turns < 255 && cabs(z) < 2; turns++) z = z * z + c;
        row[x] = turns;
    }
}

static void work(void) {
    for (;;) {
        int y;
        unsigned char row[WIDTH];
        MPI_Recv(&y, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (y == NO_MORE) return;
        draw_row(y, row);
        // The tag says which row this is.
        MPI_Send(row, WIDTH, MPI_UNSIGNED_CHAR, 0, y, MPI_COMM_WORLD);
    }
}

static void hand_out(int worker) {
    static int next = 0;
    int y = next < HEIGHT ? next++ : NO_MORE;
    MPI_Send(&y, 1, MPI_INT, worker, 0, MPI_COMM_WORLD);
}

static void manage(int size) {
    static unsigned char picture[HEIGHT][WIDTH];
    for (int worker = 1; worker < size; worker++) hand_out(worker);
    for (int done = 0; done < HEIGHT; done++) {
        MPI_Status from;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &from);
        MPI_Recv(picture[from.MPI_TAG], WIDTH, MPI_UNSIGNED_CHAR, from.MPI_SOURCE,
                 from.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        hand_out(from.MPI_SOURCE);
    }

    for (int y = 0; y < HEIGHT; y += 4) {
        for (int x = 0; x < WIDTH; x += 4)
            putchar(picture[y][x] == 255 ? '#' : picture[y][x] > 6 ? '.' : ' ');
        putchar('\n');
    }
    FILE *file = fopen("mandelbrot.pgm", "wb");
    if (!file) {
        perror("mandelbrot.pgm");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    fprintf(file, "P5 %d %d 255\n", WIDTH, HEIGHT);
    fwrite(picture, 1, sizeof picture, file);
    fclose(file);
    printf("%d workers drew mandelbrot.pgm\n", size - 1);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2) {
        fprintf(stderr, "A manager needs at least one worker.\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    if (rank == 0) manage(size);
    else work();

    MPI_Finalize();
    return 0;
}
