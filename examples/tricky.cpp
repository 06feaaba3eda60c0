// Comments, and things that only look like them.
#include <net//socket.h>

const char *url = "https://example.org"; // a string hides the first pair of slashes
const long population = 8'000'000'000;   /* these quotes open nothing */
const char *pattern = R"re(/* not a comment: ")re";

/\
* a splice may cut a delimiter in two */
int half(int n) { return n /* whole */ / 2; }
