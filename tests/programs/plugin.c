/* A library for plugin_host.c. Its TLS takes from the loader's small static reserve. */
#ifndef NUMBER
#define NUMBER 1
#endif

static __thread __attribute__((tls_model("initial-exec"))) int calls;

int plugin_number(void)
{
    return NUMBER + calls++;
}
