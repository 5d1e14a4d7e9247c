/* On Windows this names the warnings of static analysis, for pragmas that are ignored here. */
#pragma once
