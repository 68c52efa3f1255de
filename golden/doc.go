// Package golden holds the generator's golden cases, one in each directory:
//
//	openapi.yaml     the input, or openapi.json; its first comment says what is tested
//	sturdy.yaml      its configuration, if it needs one
//	api/             the expected files, absent if generation must fail
//	diagnostics.txt  the expected errors and warnings, absent if there are none
//	case_test.go     calls the client in api/, to check that it is correct and not just unchanged
//
// To add a case, write the input and run
//
//	go test ./golden -update
//
// which rewrites api/ and diagnostics.txt of every case. Read the diff.
package golden
