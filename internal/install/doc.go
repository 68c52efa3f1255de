// Package install tests, behind the build tag install, the two ways in which a user
// gets sturdy: as a tool of a module, from a git URL, and as a binary of "make dist".
package install
