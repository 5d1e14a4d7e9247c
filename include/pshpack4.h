/* Packs structures to 4 bytes until poppack.h. It may be included any number of times. */
#pragma pack(push, 4)
