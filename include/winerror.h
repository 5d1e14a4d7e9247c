/* The results of applications, for headers that a driver shares with one: the common codes. */
#pragma once

#include <wdk/macros.h>

#define SUCCEEDED(result) ((HRESULT)(result) >= 0)
#define FAILED(result)    ((HRESULT)(result) < 0)

#define SEVERITY_SUCCESS 0
#define SEVERITY_ERROR   1
#define FACILITY_NULL    0
#define FACILITY_ITF     4
#define FACILITY_WIN32   7
#define FACILITY_NT_BIT  0x10000000

#define MAKE_HRESULT(severity, facility, code)                                                     \
    ((HRESULT)((ULONG)(severity) << 31 | (ULONG)(facility) << 16 | (ULONG)(code)))
#define HRESULT_CODE(result)     ((result)&0xFFFF)
#define HRESULT_FACILITY(result) ((result) >> 16 & 0x1FFF)
#define HRESULT_FROM_NT(status)  ((HRESULT)((status) | FACILITY_NT_BIT))
#define HRESULT_FROM_WIN32(error)                                                                  \
    ((HRESULT)(error) <= 0 ? (HRESULT)(error)                                                      \
                           : MAKE_HRESULT(1, FACILITY_WIN32, HRESULT_CODE(error)))

#define S_OK           ((HRESULT)0)
#define S_FALSE        ((HRESULT)1)
#define E_PENDING      ((HRESULT)0x8000000A)
#define E_NOTIMPL      ((HRESULT)0x80004001)
#define E_NOINTERFACE  ((HRESULT)0x80004002)
#define E_POINTER      ((HRESULT)0x80004003)
#define E_ABORT        ((HRESULT)0x80004004)
#define E_FAIL         ((HRESULT)0x80004005)
#define E_UNEXPECTED   ((HRESULT)0x8000FFFF)
#define E_ACCESSDENIED ((HRESULT)0x80070005)
#define E_HANDLE       ((HRESULT)0x80070006)
#define E_OUTOFMEMORY  ((HRESULT)0x8007000E)
#define E_INVALIDARG   ((HRESULT)0x80070057)

#define NO_ERROR                   0
#define ERROR_SUCCESS              0
#define ERROR_INVALID_FUNCTION     1
#define ERROR_FILE_NOT_FOUND       2
#define ERROR_PATH_NOT_FOUND       3
#define ERROR_ACCESS_DENIED        5
#define ERROR_INVALID_HANDLE       6
#define ERROR_NOT_ENOUGH_MEMORY    8
#define ERROR_INVALID_ACCESS       12
#define ERROR_INVALID_DATA         13
#define ERROR_OUTOFMEMORY          14
#define ERROR_WRITE_PROTECT        19
#define ERROR_NOT_READY            21
#define ERROR_BAD_COMMAND          22
#define ERROR_CRC                  23
#define ERROR_BAD_LENGTH           24
#define ERROR_WRITE_FAULT          29
#define ERROR_READ_FAULT           30
#define ERROR_GEN_FAILURE          31
#define ERROR_SHARING_VIOLATION    32
#define ERROR_HANDLE_EOF           38
#define ERROR_NOT_SUPPORTED        50
#define ERROR_DEV_NOT_EXIST        55
#define ERROR_FILE_EXISTS          80
#define ERROR_INVALID_PARAMETER    87
#define ERROR_BROKEN_PIPE          109
#define ERROR_OPEN_FAILED          110
#define ERROR_BUFFER_OVERFLOW      111
#define ERROR_DISK_FULL            112
#define ERROR_CALL_NOT_IMPLEMENTED 120
#define ERROR_SEM_TIMEOUT          121
#define ERROR_INSUFFICIENT_BUFFER  122
#define ERROR_INVALID_NAME         123
#define ERROR_BAD_ARGUMENTS        160
#define ERROR_BUSY                 170
#define ERROR_ALREADY_EXISTS       183
#define ERROR_NO_DATA              232
#define ERROR_MORE_DATA            234
#define ERROR_NO_MORE_ITEMS        259
#define ERROR_INVALID_ADDRESS      487
#define ERROR_ARITHMETIC_OVERFLOW  534
#define ERROR_OPERATION_ABORTED    995
#define ERROR_IO_INCOMPLETE        996
#define ERROR_IO_PENDING           997
#define ERROR_NOACCESS             998
#define ERROR_INVALID_FLAGS        1004
#define ERROR_IO_DEVICE            1117
#define ERROR_DEVICE_NOT_CONNECTED 1167
#define ERROR_NOT_FOUND            1168
#define ERROR_CANCELLED            1223
#define ERROR_REQUEST_ABORTED      1235
#define ERROR_RETRY                1237
#define ERROR_ALREADY_INITIALIZED  1247
#define ERROR_REVISION_MISMATCH    1306
#define ERROR_INTERNAL_ERROR       1359
#define ERROR_NO_SYSTEM_RESOURCES  1450
#define ERROR_TIMEOUT              1460
#define ERROR_DEVICE_REMOVED       1617
#define ERROR_INVALID_USER_BUFFER  1784
#define ERROR_NOT_ENOUGH_QUOTA     1816
#define ERROR_INVALID_STATE        5023
