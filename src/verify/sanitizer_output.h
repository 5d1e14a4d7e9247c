/* Where the sanitizers report, since a program may do anything with its standard error. */
#pragma once

/* Call it once. It holds in the children of a fork too. */
void sanitizers_write_to(int descriptor);
