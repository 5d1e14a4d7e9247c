/* On Windows this deprecates the unsafe string routines. Here it does nothing. */
#pragma once
