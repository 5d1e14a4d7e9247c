/* Gathers Pinion's code between two symbols: see is_own_code in src/verify/stack.h. */
SECTIONS
{
    .text : {
        HIDDEN(own_text_start = .);
        *(.text .text.*)
        HIDDEN(own_text_end = .);
    }
}
