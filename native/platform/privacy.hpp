#pragma once

#include "platform/file.hpp"

namespace isotok {

// Whether the file belongs to this user, and nobody else but the system's administrators may write
// it. Only for Windows, where Python cannot tell.
bool is_private(File file);

}  // namespace isotok
