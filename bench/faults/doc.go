// Package faults runs sturdy's transport, go-retryablehttp and failsafe-go against
// simulated sources that are overloaded, limited by a quota, down or unreliable, and prints
// what each client lost, how often it was refused and how long it took.
//
// It is all tests, because virtual time ([testing/synctest]) needs one:
//
//	go test -count=1 -v ./faults
package faults
