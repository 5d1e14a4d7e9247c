/* Requests to evaluate an ACPI method. No device here has any, so its bus driver refuses each. */
#pragma once

#include <wdk/bytes.h>
#include <wdk/io_codes.h>

#define PINION_ACPI_CODE(function)                                                                 \
    CTL_CODE(FILE_DEVICE_ACPI, function, METHOD_BUFFERED, FILE_READ_ACCESS | FILE_WRITE_ACCESS)
#define IOCTL_ACPI_ASYNC_EVAL_METHOD    PINION_ACPI_CODE(0)
#define IOCTL_ACPI_EVAL_METHOD          PINION_ACPI_CODE(1)
#define IOCTL_ACPI_EVAL_METHOD_EX       PINION_ACPI_CODE(6)
#define IOCTL_ACPI_ASYNC_EVAL_METHOD_EX PINION_ACPI_CODE(7)

#define ACPI_EVAL_INPUT_BUFFER_SIGNATURE                0x42696541
#define ACPI_EVAL_INPUT_BUFFER_SIMPLE_INTEGER_SIGNATURE 0x49696541
#define ACPI_EVAL_INPUT_BUFFER_COMPLEX_SIGNATURE        0x43696541
#define ACPI_EVAL_OUTPUT_BUFFER_SIGNATURE               0x426F6541
#define ACPI_EVAL_INPUT_BUFFER_SIGNATURE_EX             0x41696541
#define ACPI_EVAL_INPUT_BUFFER_COMPLEX_SIGNATURE_EX     0x46696541
#define ACPI_EVAL_OUTPUT_BUFFER_SIGNATURE_V1            ACPI_EVAL_OUTPUT_BUFFER_SIGNATURE
#define ACPI_EVAL_INPUT_BUFFER_COMPLEX_SIGNATURE_V1_EX  ACPI_EVAL_INPUT_BUFFER_COMPLEX_SIGNATURE_EX

#define ACPI_METHOD_ARGUMENT_INTEGER    0
#define ACPI_METHOD_ARGUMENT_STRING     1
#define ACPI_METHOD_ARGUMENT_BUFFER     2
#define ACPI_METHOD_ARGUMENT_PACKAGE    3
#define ACPI_METHOD_ARGUMENT_PACKAGE_EX 4

typedef struct _ACPI_METHOD_ARGUMENT_V1 {
    USHORT Type;
    USHORT DataLength;
    __extension__ union {
        ULONG Argument;
        UCHAR Data[ANYSIZE_ARRAY];
    };
} ACPI_METHOD_ARGUMENT_V1, *PACPI_METHOD_ARGUMENT_V1, ACPI_METHOD_ARGUMENT, *PACPI_METHOD_ARGUMENT;

#define ACPI_METHOD_ARGUMENT_LENGTH(length)                                                        \
    (FIELD_OFFSET(ACPI_METHOD_ARGUMENT, Data) +                                                    \
     ((length) > sizeof(ULONG) ? (length) : sizeof(ULONG)))
#define ACPI_METHOD_ARGUMENT_LENGTH_FROM_ARGUMENT(argument)                                        \
    ACPI_METHOD_ARGUMENT_LENGTH((argument)->DataLength)
#define ACPI_METHOD_NEXT_ARGUMENT(argument)                                                        \
    ((PACPI_METHOD_ARGUMENT)((PUCHAR)(argument) +                                                  \
                             ACPI_METHOD_ARGUMENT_LENGTH_FROM_ARGUMENT(argument)))

PINION_INLINE VOID pinion_set_acpi_argument(PACPI_METHOD_ARGUMENT argument, USHORT type,
                                            const VOID *data, SIZE_T length)
{
    argument->Type = type;
    argument->DataLength = (USHORT)length;
    RtlCopyMemory((PUCHAR)argument + FIELD_OFFSET(ACPI_METHOD_ARGUMENT, Data), data, length);
}

PINION_INLINE VOID ACPI_METHOD_SET_ARGUMENT_INTEGER(PACPI_METHOD_ARGUMENT Argument, ULONG Value)
{
    pinion_set_acpi_argument(Argument, ACPI_METHOD_ARGUMENT_INTEGER, &Value, sizeof Value);
}

#define ACPI_METHOD_SET_ARGUMENT_STRING(argument, text)                                            \
    pinion_set_acpi_argument(argument, ACPI_METHOD_ARGUMENT_STRING, text,                          \
                             __builtin_strlen((const char *)(text)) + 1)
#define ACPI_METHOD_SET_ARGUMENT_BUFFER(argument, data, length)                                    \
    pinion_set_acpi_argument(argument, ACPI_METHOD_ARGUMENT_BUFFER, data, length)

#define PINION_ACPI_METHOD_NAME                                                                    \
    __extension__ union {                                                                          \
        UCHAR MethodName[4];                                                                       \
        ULONG MethodNameAsUlong;                                                                   \
    }

typedef struct _ACPI_EVAL_INPUT_BUFFER_V1 {
    ULONG Signature;
    PINION_ACPI_METHOD_NAME;
} ACPI_EVAL_INPUT_BUFFER, *PACPI_EVAL_INPUT_BUFFER;

typedef struct _ACPI_EVAL_INPUT_BUFFER_SIMPLE_INTEGER_V1 {
    ULONG Signature;
    PINION_ACPI_METHOD_NAME;
    ULONG IntegerArgument;
} ACPI_EVAL_INPUT_BUFFER_SIMPLE_INTEGER, *PACPI_EVAL_INPUT_BUFFER_SIMPLE_INTEGER;

typedef struct _ACPI_EVAL_INPUT_BUFFER_COMPLEX_V1 {
    ULONG Signature;
    PINION_ACPI_METHOD_NAME;
    ULONG Size;
    ULONG ArgumentCount;
    ACPI_METHOD_ARGUMENT Argument[ANYSIZE_ARRAY];
} ACPI_EVAL_INPUT_BUFFER_COMPLEX, *PACPI_EVAL_INPUT_BUFFER_COMPLEX;

typedef struct _ACPI_EVAL_INPUT_BUFFER_V1_EX {
    ULONG Signature;
    CHAR MethodName[256];
} ACPI_EVAL_INPUT_BUFFER_EX, *PACPI_EVAL_INPUT_BUFFER_EX;

typedef struct _ACPI_EVAL_INPUT_BUFFER_COMPLEX_V1_EX {
    ULONG Signature;
    CHAR MethodName[256];
    ULONG Size;
    ULONG ArgumentCount;
    ACPI_METHOD_ARGUMENT Argument[ANYSIZE_ARRAY];
} ACPI_EVAL_INPUT_BUFFER_COMPLEX_EX, *PACPI_EVAL_INPUT_BUFFER_COMPLEX_EX;

typedef struct _ACPI_EVAL_OUTPUT_BUFFER_V1 {
    ULONG Signature;
    ULONG Length;
    ULONG Count;
    ACPI_METHOD_ARGUMENT Argument[ANYSIZE_ARRAY];
} ACPI_EVAL_OUTPUT_BUFFER, *PACPI_EVAL_OUTPUT_BUFFER;
