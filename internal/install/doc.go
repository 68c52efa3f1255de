// Package install tests sturdy from a user's module, behind the build tag install: as a tool
// from a git URL, as a binary of "make dist", and as the runtime under released clients.
package install
