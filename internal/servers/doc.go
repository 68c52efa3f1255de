// Package servers runs real servers on loopback for the duration of a test. It works on Unix, and
// imports only expect and the PostgreSQL driver.
package servers
