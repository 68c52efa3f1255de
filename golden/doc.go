// Package golden holds the generator's golden cases, one in each directory:
//
//	openapi.yaml     the input, or openapi.json; its opening comment says what must hold
//	sturdy.yaml      its configuration, if it needs one
//	api/             the files that it gives, absent if generation must fail
//	diagnostics.txt  the errors and warnings that it gives, absent if there are none
//	case_test.go     calls the client in api/, so that it is right and not only unchanged
//
// To add a case, write the input and run
//
//	go test ./golden -update
//
// which rewrites api/ and diagnostics.txt of every case. Read the diff.
package golden
