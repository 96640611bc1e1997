// Calls `main(argc, argv, envp)`. Clang names the two standard forms of main so that the C library
// finds them, and leaves this one alone; the linker takes this file only if it has neither.

extern char **environ;

int main_with_environment(int argc, char **argv, char **envp) __asm__("main");

int __main_argc_argv(int argc, char **argv) { return main_with_environment(argc, argv, environ); }
