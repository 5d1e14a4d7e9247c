/* The test plays an application that reads and changes WMI's data blocks. */
#include <pinion.h>

#include "io/wmi/provider.h"

static NTSTATUS send_checked(const struct wmi_request *request, size_t *transferred)
{
    size_t ignored;

    if (!require_pointer(request->block, sizeof(GUID), "block") ||
        (request->input_length &&
         !require_pointer(request->input, request->input_length, "input")) ||
        (request->output_length &&
         !require_pointer(request->output, request->output_length, "output")) ||
        (transferred && !REQUIRE_POINTER(transferred)))
        return STATUS_INVALID_PARAMETER;
    return wmi_send(request, transferred ? transferred : &ignored);
}

NTSTATUS pinion_query_wmi(const GUID *block, ULONG instance, void *output, ULONG output_length,
                          size_t *transferred)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return send_checked(&(struct wmi_request){IRP_MN_QUERY_SINGLE_INSTANCE, block, instance,
                                              .output = output, .output_length = output_length},
                        transferred);
}

NTSTATUS pinion_set_wmi(const GUID *block, ULONG instance, const void *input, ULONG input_length)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return send_checked(&(struct wmi_request){IRP_MN_CHANGE_SINGLE_INSTANCE, block, instance, 0,
                                              input, input_length},
                        NULL);
}

NTSTATUS pinion_call_wmi(const GUID *block, ULONG instance, ULONG method, const void *input,
                         ULONG input_length, void *output, ULONG output_length, size_t *transferred)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return send_checked(&(struct wmi_request){IRP_MN_EXECUTE_METHOD, block, instance, method, input,
                                              input_length, output, output_length},
                        transferred);
}
