package store

import "golang.org/x/sys/windows"

func statDisk(dir string) (free, size int64, err error) {
	name, err := windows.UTF16PtrFromString(dir + `\`) // the name of a share must end so
	if err != nil {
		return 0, 0, err
	}
	var available, total uint64
	err = windows.GetDiskFreeSpaceEx(name, &available, &total, nil)
	return int64(available), int64(total), err
}
