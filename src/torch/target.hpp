#ifndef TINFER_TORCH_TARGET_HPP
#define TINFER_TORCH_TARGET_HPP

#include <tinfer/adapter.hpp>

namespace tinfer
{

/* A context of a Target's spelling, with no fallback. */
std::shared_ptr<tinfer_context> new_context(const std::string &target = "auto");

} // namespace tinfer

#endif
