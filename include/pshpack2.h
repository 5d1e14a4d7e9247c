/* Packs structures to 2 bytes until poppack.h. It may be included any number of times. */
#pragma pack(push, 2)
