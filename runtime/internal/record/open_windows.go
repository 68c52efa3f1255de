package record

import (
	"errors"
	"math/bits"
	"os"

	"golang.org/x/sys/windows"
)

// securityAttributesSize is the size of SECURITY_ATTRIBUTES: three fields, each padded to a word.
const securityAttributesSize = 3 * bits.UintSize / 8

// ownerOnly returns a descriptor that makes the current user the owner, gives that user full
// access, and inherits nothing from the directory.
func ownerOnly() (*windows.SECURITY_DESCRIPTOR, error) {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	user := token.User.Sid.String()
	return windows.SecurityDescriptorFromString("O:" + user + "D:P(A;;FA;;;" + user + ")")
}

// openExclusive opens or creates an ordinary file of the current user. Other processes may read,
// rename and delete it, but not write to it.
func openExclusive(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	descriptor, err := ownerOnly()
	if err != nil {
		return nil, err
	}
	// A new file is private from the start, since a handle that another user opened would outlast a change.
	attributes := &windows.SecurityAttributes{Length: securityAttributesSize, SecurityDescriptor: descriptor}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE|windows.WRITE_DAC,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, attributes, windows.OPEN_ALWAYS,
		windows.FILE_ATTRIBUTE_NORMAL|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errInUse
	} else if err != nil {
		return nil, err
	}
	if err := checkPlainAndOwn(handle, descriptor); err != nil {
		_ = windows.CloseHandle(handle) // the first error says more
		return nil, err
	}
	return os.NewFile(uintptr(handle), path), nil
}

func checkPlainAndOwn(handle windows.Handle, wanted *windows.SECURITY_DESCRIPTOR) error {
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
		return err
	}
	if info.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 || info.NumberOfLinks > 1 {
		return errNotPlainFile
	}
	actual, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, ownerErr := actual.Owner()
	user, _, userErr := wanted.Owner()
	if err := errors.Join(ownerErr, userErr); err != nil {
		return err
	}
	// A file that an administrator creates belongs to the group, which can read any file anyway.
	if owner == nil || !owner.Equals(user) && !owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
		return errOtherOwner
	}
	return nil
}

func restrictToOwner(handle *os.File) error {
	descriptor, err := ownerOnly()
	if err != nil {
		return err
	}
	acl, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetSecurityInfo(windows.Handle(handle.Fd()), windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, acl, nil)
}
