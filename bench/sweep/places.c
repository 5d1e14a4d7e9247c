/* A test with twenty calls that can fail. With the argument `skip` it does nothing. */
#include <pinion.h>
#include <string.h>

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

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "skip") == 0)
        return 0;
    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 1;
    use_five_blocks();
    use_five_blocks();
    use_five_blocks();
    use_five_blocks();
    return pinion_shutdown() != 0;
}
