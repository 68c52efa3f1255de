// Package install has only tests, behind the build tag install. They cover the two ways to get
// sturdy: as a module's tool from a git URL, and as a binary from "make dist".
package install
