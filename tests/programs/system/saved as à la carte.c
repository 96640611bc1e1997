// ranks: 1
// A file may have a BOM, CRLF, a Latin-1 comment (café)
// and spaces and accents in its name, and may call time without declaring it.
#include <mpi.h>

#include "../check.h"

#define SUM(a, b) \
    ((a) + (b))

#pragma clang diagnostic ignored "-Wimplicit-function-declaration"

int main(void)
{
    MPI_Init(NULL, NULL);
    CHECK(SUM(1, 2) == 3 && __LINE__ == 16);
    CHECK(time(NULL) != 0);
    MPI_Finalize();
    puts("ok");
    return 0;
}
