/* Packs structures to 1 byte until poppack.h. It may be included any number of times. */
#pragma pack(push, 1)
