/* Packs structures to 8 bytes until poppack.h. It may be included any number of times. */
#pragma pack(push, 8)
