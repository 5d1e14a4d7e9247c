/* What a file is for, by its name. */
#pragma once

enum file_kind {
    FILE_C,
    FILE_CXX,
    FILE_HEADER,
    FILE_OBJECT, /* or a library */
    FILE_PROJECT,
    FILE_OTHER
};

enum file_kind file_kind_of(const char *path);
