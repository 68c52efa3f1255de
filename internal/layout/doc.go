// Package layout tests the repository as a whole: which package may import which, that
// the code builds for other platforms, and that the links in the docs lead somewhere.
package layout
