// Package servers starts real servers on loopback for the length of a test. It works on Unix.
package servers
