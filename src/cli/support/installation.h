/* Where the headers and the library are: beside the command, in the build tree or installed. */
#pragma once

/* Absolute paths, with no link in them. Each exits if its folder is missing. */
const char *header_folder(void);
const char *library_folder(void);

/* The user's folder for what Pinion can make again. It need not exist. */
const char *cache_folder(void);
