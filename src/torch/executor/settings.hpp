/* The settings that a pending call carries.
 *
 * Denormal flushing and the number of threads belong to a thread, so the one that runs the call can
 * take them. The others belong to the process. A call that looks at those is unsettled: it should
 * run before they change, and only if it has not are they changed back while it runs. */
#ifndef TINFER_TORCH_EXECUTOR_SETTINGS_HPP
#define TINFER_TORCH_EXECUTOR_SETTINGS_HPP

#include <cstdint>
#include <optional>
#include <tinfer/lazy.h>

namespace tinfer
{

/* Sets the terms' `settings` and `is_unsettled`. */
void capture_settings(const tinfer_step &step, tinfer_terms &terms);

/* Where a call that takes no tensor has None for its dtype. */
std::optional<size_t> factory_dtype_place(const tinfer_step &step);

/* Whether the kernel would look at the default dtype, even once a factory has been given its own.
 */
bool follows_default_dtype(const tinfer_step &step);

/* While it lives, the settings are those of the step. */
class SettingsOfStep
{
public:
    explicit SettingsOfStep(const tinfer_step &step);
    SettingsOfStep(const SettingsOfStep &) = delete;
    SettingsOfStep &operator=(const SettingsOfStep &) = delete;
    ~SettingsOfStep();

private:
    uint64_t before_, during_;
};

} // namespace tinfer

#endif
