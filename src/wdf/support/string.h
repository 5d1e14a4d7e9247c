/* String objects, and the copies of text that other objects keep. */
#pragma once

#include "wdf/object/object.h"

/* False, and a finding, unless the string and its text can be read. */
bool wdf_require_text(PCUNICODE_STRING text, const char *argument);
#define WDF_TEXT(text) wdf_require_text(text, #text)

/* Replaces `copy` with terminated host memory, which the caller frees. `text` may be NULL. */
NTSTATUS wdf_copy_text(PUNICODE_STRING copy, PCUNICODE_STRING text);

/* Gives the string object a copy of the text. A place for a failure. */
NTSTATUS wdf_string_assign(WDFSTRING handle, PCUNICODE_STRING text);
