#ifdef _WIN32

#include "platform/privacy.hpp"

#include <aclapi.h>
#include <windows.h>

#include <memory>

namespace isotok {
namespace {

bool is_this_user(PSID account) {
  HANDLE token;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
  struct {
    TOKEN_USER user;
    BYTE room[SECURITY_MAX_SID_SIZE];
  } found;
  DWORD size;
  const bool is_known = GetTokenInformation(token, TokenUser, &found, sizeof found, &size);
  CloseHandle(token);
  return is_known && EqualSid(account, found.user.User.Sid);
}

// What an administrator's program creates belongs to their group.
bool is_trusted(PSID account) {
  return IsWellKnownSid(account, WinLocalSystemSid) ||
         IsWellKnownSid(account, WinBuiltinAdministratorsSid) || is_this_user(account);
}

bool lets_others_write(ACCESS_ALLOWED_ACE& entry) {
  constexpr DWORD kWriting =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  // S-1-3-4, which stands for the file's owner.
  SID owner{SID_REVISION, 1, {SECURITY_CREATOR_SID_AUTHORITY}, {4}};
  if (entry.Header.AceType == ACCESS_DENIED_ACE_TYPE || !(entry.Mask & kWriting)) return false;
  return entry.Header.AceType != ACCESS_ALLOWED_ACE_TYPE ||
         !(is_trusted(&entry.SidStart) || EqualSid(&entry.SidStart, &owner));
}

}  // namespace

bool is_private(File file) {
  PSID owner;
  PACL entries;
  PSECURITY_DESCRIPTOR both;
  if (GetSecurityInfo(reinterpret_cast<HANDLE>(file), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr,
                      &entries, nullptr, &both) != ERROR_SUCCESS)
    return false;
  const std::unique_ptr<void, decltype(&LocalFree)> freed(both, LocalFree);
  // Without a list, as on FAT, everyone may write.
  if (!owner || !entries || !is_trusted(owner)) return false;
  for (DWORD i = 0; i < entries->AceCount; ++i)
    if (void* entry;
        !GetAce(entries, i, &entry) || lets_others_write(*static_cast<ACCESS_ALLOWED_ACE*>(entry)))
      return false;
  return true;
}

}  // namespace isotok

#endif
