package connector_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

// listeningSockets asks the kernel on how many sockets this process could be reached.
func listeningSockets(t *testing.T) (count int) {
	files, err := filepath.Glob("/proc/self/fd/*")
	expect.NoError(t, err)
	for i, file := range files {
		files[i], _ = os.Readlink(file) // it may have been closed
	}
	const tcpListening, unixListening = "0A", "00010000"
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "unix"} {
		text, _ := os.ReadFile("/proc/self/net/" + table) // a kernel without IPv6 lacks some
		for line := range strings.Lines(string(text)) {
			fields, inode := strings.Fields(line), 9
			if table == "unix" {
				inode = 6
			}
			if len(fields) > inode && slices.Contains(files, "socket:["+fields[inode]+"]") &&
				(strings.HasPrefix(table, "udp") || fields[3] == tcpListening || fields[3] == unixListening) {
				count++
			}
		}
	}
	return count
}

func TestNothingListensUnlessTheFileNamesAnAddress(t *testing.T) {
	for server, want := range map[string]int{"": 0, quickServer: 1} {
		f := newFixture(t).configure(server)
		before := listeningSockets(t)
		stop := f.start()
		f.waitForRecords()
		expect.Equal(t, "sockets while it runs", listeningSockets(t)-before, want)
		stop()
		expect.Equal(t, "sockets after it has stopped", listeningSockets(t), before)
	}
}
