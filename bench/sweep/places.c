/* A test with twenty calls that can fail, and next to no time of its own. */
#include <pinion.h>

static void use_block(void)
{
    PVOID block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'hcnB');

    if (block)
        ExFreePool(block);
}

static void use_five_blocks(void)
{
    use_block();
    use_block();
    use_block();
    use_block();
    use_block();
}

int main(void)
{
    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 1;
    use_five_blocks();
    use_five_blocks();
    use_five_blocks();
    use_five_blocks();
    return pinion_shutdown() != 0;
}
