/* Whether this type of CPU has been calibrated. */
#include "cli/doctor/probes.h"
#include "machine/cpu.h"
#include "machine/limits/limits_file.h"

finding probe_calibration(const checkup *state)
{
    char *identity = cpu_identity_of_host();
    const char *model = state->node.cpu_model;
    machine_limits limits;
    bool is_cached = limits_cache_read((cpu_type){identity, model ? model : ""}, &limits);
    free(identity);
    if (!is_cached) {
        return (finding){.status = CHECK_LIMITED,
                         .code = "not-calibrated",
                         .text = text_copy("this type of CPU has not been measured, so reports "
                                           "have no roofs and no measured cycles"),
                         .remedy = text_copy("Run 'loopscope calibrate' while the node is idle")};
    }
    return (finding){
        .text = text_format("this type of CPU was measured, at %.2f GHz", limits.clock_ghz),
        .value = text_format("%.2f", limits.clock_ghz)};
}
