// Calls a main that takes arguments; for `int main(void)` clang defines __main_void itself. The C
// library's version lets a program without any main link, and trap when it is run.

#include <stdlib.h>
#include <wasi/api.h>

int __main_argc_argv(int argc, char **argv);

int __main_void(void) {
  size_t count, text_size;
  if (__wasi_args_sizes_get(&count, &text_size) != 0) abort();
  char **argv = calloc(count + 1, sizeof *argv);
  uint8_t *text = malloc(text_size + 1);
  if (!argv || !text || __wasi_args_get((uint8_t **)argv, text) != 0) abort();
  return __main_argc_argv(count, argv);
}
